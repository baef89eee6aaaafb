#include "server/daemon/active_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <xxhash.h>

#include "server/base/memory.h"
#include "server/base/text.h"

#define HEADING "shardnfs active 1\n"

/* A later mount may get the same device number, but not the same client id from Ceph. */
uint64_t active_file_mount(const struct state_dir *state_dir)
{
	struct {
		char boot_id[DRC_BOOT_ID_SIZE];
		char client_id[40];
	} names = { "", "" };
	struct stat status = { 0 };

	state_dir_read_boot_id(names.boot_id, sizeof(names.boot_id));
	fgetxattr(state_dir->fd, "ceph.client_id", names.client_id, sizeof(names.client_id));
	fstat(state_dir->fd, &status);
	return XXH3_64bits_withSeed(&names, sizeof(names), status.st_dev);
}

int active_file_open(const struct state_dir *state_dir)
{
	return openat(state_dir->fd, ACTIVE_FILE, O_RDONLY | O_DIRECT | O_NOFOLLOW | O_CLOEXEC);
}

/* The kernel's boot id ends in a newline, and the files that it marks have that too. */
static bool parse(const char *text, struct active_record *record)
{
	uint64_t *const numbers[] = { &record->token, &record->mount, &record->clock_offset,
				      &record->clock, &record->real_time };
	char *copy = must(strndup(text, FENCE_BLOCK));
	char *rest = strncmp(copy, HEADING, strlen(HEADING)) == 0 ? copy + strlen(HEADING) : NULL;
	const char *state = strsep(&rest, "\n");
	const char *boot_id = strsep(&rest, "\n");
	bool is_sound = rest != NULL;

	for (size_t i = 0; is_sound && i < COUNT_OF(numbers); i++)
		is_sound = text_to_number(strsep(&rest, "\n"), numbers[i]) && rest;
	if (is_sound) {
		record->state = strcmp(state, "released") == 0 ? ACTIVE_RELEASED : ACTIVE_SERVING;
		snprintf(record->boot_id, sizeof(record->boot_id), "%s\n", boot_id);
	}
	free(copy);
	return is_sound;
}

bool active_file_read(const struct state_dir *state_dir, struct active_record *record,
		      struct active_block *block)
{
	int fd = active_file_open(state_dir);

	*record = (struct active_record){ .state = ACTIVE_NONE };
	*block = (struct active_block){ "" };
	if (fd < 0)
		return errno == ENOENT;

	ssize_t length = pread(fd, block->text, sizeof(block->text), 0);

	close(fd);
	if (length > 0 && (length != FENCE_BLOCK || !parse(block->text, record)))
		*record = (struct active_record){ .state = ACTIVE_SERVING };
	return length >= 0;
}

/* It is written in place, since a daemon that has lost the lock reads on through its descriptor. */
bool active_file_write(const struct state_dir *state_dir, const struct active_record *record,
		       struct active_block *block)
{
	int fd = openat(state_dir->fd, ACTIVE_FILE,
			O_WRONLY | O_CREAT | O_DIRECT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);

	if (fd < 0)
		return false;

	/* An eviction before the open shows here, and one after it makes the write fail. */
	if (!state_dir_is_still_locked(state_dir)) {
		close(fd);
		errno = ENOLCK;
		return false;
	}

	int length =
		snprintf(block->text, sizeof(block->text),
			 HEADING "%s\n%.*s\n%" PRIu64 "\n%" PRIu64 "\n%" PRIu64 "\n%" PRIu64
				 "\n%" PRIu64 "\n",
			 record->state == ACTIVE_RELEASED ? "released" : "serving",
			 (int)strcspn(record->boot_id, "\n"), record->boot_id, record->token,
			 record->mount, record->clock_offset, record->clock, record->real_time);

	memset(block->text + length, ' ', sizeof(block->text) - (size_t)length);
	errno = ENOSPC;

	bool is_written = pwrite(fd, block->text, sizeof(block->text), 0) == FENCE_BLOCK &&
			  fsync(fd) == 0 && fsync(state_dir->fd) == 0;

	close(fd);
	return is_written;
}
