#include "server/base/control_path.h"

#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/state_dir.h"

static uint64_t digest_of(const char *state_dir)
{
	char *working = state_dir[0] == '/' ? NULL : getcwd(NULL, 0);
	char *path = must_format("/%s/%s", working ? working : "", state_dir);

	path_tidy(path);

	uint64_t digest = XXH3_64bits(path, strlen(path));

	free(path);
	free(working);
	return digest;
}

/* Each network namespace may have a daemon, so its number ends the name. */
char *control_path_of_runtime(const char *state_dir)
{
	const char *runtime = geteuid() == 0 ? "/run" : getenv("XDG_RUNTIME_DIR");
	struct stat network = { 0 };

	if (!runtime || runtime[0] != '/')
		return NULL;
	stat("/proc/self/ns/net", &network);
	return must_format("%s/shardnfs/%016" PRIx64 "-%" PRIu64, runtime, digest_of(state_dir),
			   (uint64_t)network.st_ino);
}

struct text_list control_path_candidates(const char *state_dir)
{
	char *own = control_path_of_runtime(state_dir);
	struct text_list candidates = { 0 };
	glob_t others = { 0 };

	if (own) {
		char *pattern = must_format("%.*s-*", (int)(strrchr(own, '-') - own), own);

		text_list_add(&candidates, own);
		glob(pattern, 0, NULL, &others);
		free(pattern);
	}
	for (size_t i = 0; i < others.gl_pathc; i++)
		text_list_add(&candidates, others.gl_pathv[i]);
	text_list_add(&candidates, state_dir);
	globfree(&others);
	free(own);
	return candidates;
}

struct sockaddr_un control_path_address(int directory)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path),
		 "/proc/self/fd/%d/" STATE_CONTROL_SOCKET, directory);
	return address;
}
