#include "tools/bench/experiments/resume.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "tools/bench/common/fail.h"

/* The file holds raw structures, so the hash in its name covers their size and our version. */
static uint64_t digest_of(const struct matrix *matrix, unsigned runs, const struct testbed *testbed)
{
	const char *location = testbed->url   ? testbed->url
			       : testbed->dir ? testbed->dir
					      : testbed->scratch;
	char *rest = must_format(PACKAGE_VERSION " %zu %u %s", sizeof(struct timed_result), runs,
				 location ? location : "");
	uint64_t digest =
		XXH3_64bits_withSeed(matrix->trials, matrix->count * sizeof(*matrix->trials),
				     XXH3_64bits(rest, strlen(rest)));

	free(rest);
	return digest;
}

static char *path_for(uint64_t digest)
{
	const char *state = getenv("XDG_STATE_HOME");
	const char *home = getenv("HOME");
	char *path = state && state[0] == '/'
			     ? must_format("%s/shardnfs-bench/%016" PRIx64, state, digest)
			     : must_format("%s/.local/state/shardnfs-bench/%016" PRIx64,
					   home ? home : "", digest);

	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, S_IRWXU);
		*slash = '/';
	}
	return path;
}

static void explain_resuming(void *context)
{
	const struct resume *resume = context;

	if (ftell(resume->file) > 0)
		log_info("the same command, without --fresh, goes on from here");
	else
		unlink(resume->path);
}

size_t resume_read(struct resume *resume, const struct matrix *matrix, unsigned runs,
		   const struct testbed *testbed, bool fresh)
{
	struct timed_result timed;

	resume->path = path_for(digest_of(matrix, runs, testbed));
	resume->file = fopen(resume->path, "a+e");
	if (!resume->file) {
		log_warning("cannot keep results in %s: %s: an interruption will lose them",
			    resume->path, strerror(errno));
		return 0;
	}
	while (!fresh && fread(&timed, sizeof(timed), 1, resume->file) == 1) {
		timed.result.unsupported[REASON_SIZE - 1] = '\0';
		resume->saved = must_resize(resume->saved, resume->count + 1, sizeof(timed));
		resume->saved[resume->count++] = timed;
	}
	if (ftruncate(fileno(resume->file), (off_t)(resume->count * sizeof(timed))) != 0 ||
	    fseek(resume->file, 0, SEEK_END) != 0)
		fail("cannot use %s: %s", resume->path, strerror(errno));
	if (resume->count)
		log_info("resuming after %zu measurements of an earlier run; --fresh starts anew",
			 resume->count);
	fail_add_cleanup(explain_resuming, resume);
	return resume->count;
}

bool resume_next(struct resume *resume, struct timed_result *timed)
{
	if (resume->taken == resume->count)
		return false;
	*timed = resume->saved[resume->taken++];
	return true;
}

void resume_save(struct resume *resume, const struct timed_result *timed)
{
	if (resume->file && fwrite(timed, sizeof(*timed), 1, resume->file) == 1)
		fflush(resume->file);
}

void resume_end(struct resume *resume)
{
	fail_remove_cleanup(resume);
	if (resume->file) {
		fclose(resume->file);
		unlink(resume->path);
	}
	free(resume->saved);
	free(resume->path);
}
