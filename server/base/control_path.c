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

uint64_t control_path_digest(const char *state_dir)
{
	char *working = state_dir[0] == '/' ? NULL : getcwd(NULL, 0);
	char *path = must_format("/%s/%s", working ? working : "", state_dir);

	path_tidy(path);

	uint64_t digest = XXH3_64bits(path, strlen(path));

	free(path);
	free(working);
	return digest;
}

uint64_t control_path_network(void)
{
	struct stat network = { 0 };

	stat("/proc/self/ns/net", &network);
	return network.st_ino;
}

/* Each network namespace may have a daemon, so its number ends the name. */
char *control_path_of_runtime(const char *state_dir)
{
	const char *runtime = geteuid() == 0 ? "/run" : getenv("XDG_RUNTIME_DIR");

	if (!runtime || runtime[0] != '/')
		return NULL;
	return must_format("%s/shardnfs/%016" PRIx64 "-%" PRIu64, runtime,
			   control_path_digest(state_dir), control_path_network());
}

static void add_other_namespaces(struct text_list *candidates, const char *own)
{
	char *pattern = must_format("%.*s-*", (int)(strrchr(own, '-') - own), own);
	glob_t others = { 0 };

	glob(pattern, 0, NULL, &others);
	for (size_t i = 0; i < others.gl_pathc; i++)
		text_list_add(candidates, others.gl_pathv[i]);
	globfree(&others);
	free(pattern);
}

/* If a daemon has run in this network namespace, one in another is the other of its pair. */
struct text_list control_path_candidates(const char *state_dir, bool *follows_link)
{
	char *own = control_path_of_runtime(state_dir);
	struct text_list candidates = { 0 };

	*follows_link = !own || access(own, F_OK) != 0;
	if (!*follows_link)
		text_list_add(&candidates, own);
	else if (own)
		add_other_namespaces(&candidates, own);
	text_list_add(&candidates, state_dir);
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
