/*
 * map-memory DIRECTORY: the figures of docs/disks.md, for a million files in the handle map. It
 * leaves them in DIRECTORY, which is best a tmpfs. It is a benchmark, and `make check` only builds
 * it.
 */
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fsal/posix/posix.h"

enum {
	DIRECTORIES = 1000,
	FILES_PER_DIRECTORY = 1000,
	DESCRIPTOR_LIMIT = 512,
	SAMPLE_US = 1000,
	TARGET_KIB = 64 * 1024,
};

static const struct fsal_context caller;
static struct fsal_backend *backend;
static struct fsal_volume *volume;
static struct fsal_id last_files[DIRECTORIES];
static atomic_long peak_kib;
static bool over_target;

static void require(enum fsal_error error, const char *what)
{
	if (error)
		errx(EXIT_FAILURE, "%s: %s", what, fsal_error_text(error));
}

/* The heap, the stacks and all else that no file backs, whichever allocator is in use. */
static long anonymous_kib(int status_fd)
{
	static const char label[] = "RssAnon:";
	char status[4096] = "";
	const char *line =
		pread(status_fd, status, sizeof(status) - 1, 0) > 0 ? strstr(status, label) : NULL;

	if (!line)
		errx(EXIT_FAILURE, "/proc/self/status has no %s", label);
	return strtol(line + strlen(label), NULL, 10);
}

static void *watch_memory(void *unused)
{
	int status_fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);

	do {
		long now = anonymous_kib(status_fd);

		if (now > peak_kib)
			peak_kib = now;
	} while (usleep(SAMPLE_US) == 0);
	return unused;
}

static void start(int state_fd)
{
	struct fsal_posix_config config = { .state_fd = state_fd,
					    .descriptor_limit = DESCRIPTOR_LIMIT,
					    .always_map = true };
	struct fsal_probe probe;
	char path[PATH_MAX];

	if (!realpath("served", path))
		err(EXIT_FAILURE, "served");
	require(fsal_posix_new(&config, &backend), "starting");
	require(fsal_probe(backend, path, &probe), path);
	require(fsal_attach(backend, &(struct fsal_volume_config){ path, probe.identity, 1, 1 },
			    &volume),
		path);
}

static struct fsal_id make(struct fsal_id parent, enum fsal_type type, int number)
{
	struct fsal_new_file what = { .type = type, .mode = 0700 };
	struct fsal_file directory;
	struct fsal_entry entry;
	char name[32];

	snprintf(name, sizeof(name), "an-ordinary-name-%07d", number);
	require(fsal_find(&caller, volume, &parent, &directory), "opening a directory");
	require(fsal_make(&caller, &directory, name, &what, &entry), name);
	fsal_release(&directory);
	return entry.id;
}

static void make_files(void)
{
	struct fsal_entry root;

	require(fsal_root(volume, &root), "the root");
	for (int i = 0; i < DIRECTORIES; i++) {
		struct fsal_id directory = make(root.id, FSAL_DIRECTORY, i);

		for (int j = 0; j < FILES_PER_DIRECTORY; j++)
			last_files[i] = make(directory, FSAL_REGULAR, i * FILES_PER_DIRECTORY + j);
	}
}

static enum fsal_error open_with_retries(const struct fsal_id *id)
{
	struct fsal_file file;
	enum fsal_error error;

	while ((error = fsal_find(&caller, volume, id, &file)) == FSAL_TRY_LATER)
		continue;
	fsal_release(&file);
	return error;
}

static void open_files(void)
{
	for (int i = 0; i < DIRECTORIES; i++)
		require(open_with_retries(&last_files[i]), "opening a file");
}

/* The caller frees it. */
static char *map_path(void)
{
	glob_t maps;

	if (glob("state/map-*", 0, NULL, &maps) != 0)
		errx(EXIT_FAILURE, "there is no map");

	char *path = strdup(maps.gl_pathv[0]);

	globfree(&maps);
	return path;
}

static void measure(const char *name, void (*work)(void), int state_fd)
{
	struct stat status;

	peak_kib = 0;
	start(state_fd);
	work();

	unsigned long long entries = fsal_stats(backend).mapped_files;
	char *map = map_path();

	fsal_free(backend);
	if (stat(map, &status) != 0)
		err(EXIT_FAILURE, "%s", map);
	printf("%-24s %8llu entries %6.1f MiB of memory at most %6.1f MiB of map file\n", name,
	       entries, (double)peak_kib / 1024, (double)status.st_size / (1024 * 1024));
	over_target |= peak_kib > TARGET_KIB;
	free(map);
}

int main(int argc, char **argv)
{
	pthread_t watcher;

	if (argc != 2)
		errx(2, "usage: map-memory DIRECTORY");
	if (chdir(argv[1]) != 0 || mkdir("served", 0700) != 0 || mkdir("state", 0700) != 0)
		err(EXIT_FAILURE, "%s must be an empty directory", argv[1]);
	if (pthread_create(&watcher, NULL, watch_memory, NULL) != 0)
		errx(EXIT_FAILURE, "cannot start a thread");

	int state_fd = open("state", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	measure("making the files", make_files, state_fd);
	measure("after a restart", open_files, state_fd);

	char *map = map_path();

	if (unlink(map) != 0)
		err(EXIT_FAILURE, "%s", map);
	free(map);
	measure("after losing the map", open_files, state_fd);
	return over_target ? EXIT_FAILURE : EXIT_SUCCESS;
}
