#include "server/state/records_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/fence.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_file.h"
#include "server/base/text.h"

#define RECORDS_FILE "nfs4-clients"

enum {
	FILE_VERSION = 1,
	LEASE_SECONDS_MAX = 3600,
	MARKS_START = 128,
};

struct marks_header {
	char text[MARKS_START];
};

static struct marks_header header_for(const struct state_config *config, uint64_t run)
{
	struct marks_header header = { "" };

	snprintf(header.text, sizeof(header.text), "%" PRIu64 " %s", run, config->boot_id);
	return header;
}

/* Returns -1 unless the marks are of this boot, and of the run that wrote the list. */
static int open_earlier_marks(const struct state_config *config, uint64_t run)
{
	int fd = openat(config->state_dir->fd, STATE_IDLE_MARKS_FILE,
			O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct marks_header found;

	if (fd < 0 || (config->boot_id[0] && read(fd, &found, sizeof(found)) == sizeof(found) &&
		       memcmp(found.text, header_for(config, run).text, sizeof(found.text)) == 0))
		return fd;
	close(fd);
	return -1;
}

static bool is_marked_idle(int marks, uint32_t number)
{
	char mark = 0;

	return marks >= 0 && number && pread(marks, &mark, 1, MARKS_START + (off_t)number) == 1 &&
	       mark;
}

static bool take_number(char **line, uint64_t most, uint64_t *number)
{
	const char *field = state_file_take_field(line);

	return field && text_to_number(field, number) && *number <= most;
}

static bool read_record(char *line, struct lease_record *record)
{
	uint64_t number;

	*record = (struct lease_record){ 0 };
	if (!take_number(&line, UINT64_MAX, &record->digest[0]) ||
	    !take_number(&line, UINT64_MAX, &record->digest[1]) ||
	    !take_number(&line, UINT32_MAX, &number))
		return false;
	record->number = (uint32_t)number;
	return line && address_parse(line, &record->address);
}

static bool read_records(char *lines, int marks, struct records_file *file)
{
	while (lines && *lines) {
		struct lease_record record;

		if (!read_record(strsep(&lines, "\n"), &record))
			return false;
		if (is_marked_idle(marks, record.number))
			continue;
		record.number = 0;
		file->records = must_resize(file->records, file->count + 1, sizeof(record));
		file->records[file->count++] = record;
	}
	return true;
}

static bool read_body(const struct state_config *config, char *body, struct records_file *file)
{
	char *first_line = strsep(&body, "\n");
	uint64_t seconds;
	uint64_t run;

	if (!take_number(&first_line, UINT64_MAX, &run) ||
	    !take_number(&first_line, LEASE_SECONDS_MAX, &seconds))
		return false;
	file->lease_seconds = (unsigned)seconds;

	int marks = open_earlier_marks(config, run);
	bool sound = read_records(body, marks, file);

	if (marks >= 0)
		close(marks);
	return sound;
}

bool records_file_read(const struct state_config *config, struct records_file *file)
{
	*file = (struct records_file){ 0 };
	if (!state_dir_has(config->state_dir, RECORDS_FILE))
		return true;

	char *body = state_file_read_advising(
		config->state_dir, RECORDS_FILE, FILE_VERSION,
		"remove it, and restart the programs that held locks on clients");
	bool sound = body && read_body(config, body, file);

	if (body && !sound)
		log_error("%s/" RECORDS_FILE " is not understood: remove it",
			  config->state_dir->path);
	free(body);
	return sound;
}

/* Without marks, the only loss is a grace period that was not needed. */
static void start_marks(const struct state_config *config, struct idle_marks *marks)
{
	struct marks_header header = header_for(config, marks->run);
	int fd = state_dir_open_to_write(config->state_dir, STATE_IDLE_MARKS_FILE,
					 O_WRONLY | O_TRUNC | O_NONBLOCK);

	if (fd >= 0 && write(fd, &header, sizeof(header)) == sizeof(header))
		marks->fd = fd;
	else if (fd >= 0)
		close(fd);
}

bool records_file_write(const struct state_config *config, const struct records_file *file,
			struct idle_marks *marks)
{
	char *body;
	size_t size;
	FILE *out = must(open_memstream(&body, &size));

	fprintf(out, "%" PRIu64 " %u\n", marks->run, file->lease_seconds);
	for (size_t i = 0; i < file->count; i++) {
		const struct lease_record *record = &file->records[i];

		fprintf(out, "%" PRIu64 " %" PRIu64 " %" PRIu32 " %s\n", record->digest[0],
			record->digest[1], record->number, address_show(&record->address).text);
	}
	fclose(out);
	fsal_act_as_self(config->backend);

	bool written = state_file_write(config->state_dir, RECORDS_FILE, FILE_VERSION, must(body));

	free(body);
	if (written && marks->fd < 0)
		start_marks(config, marks);
	return written;
}

bool records_file_remove(const struct state_config *config)
{
	const struct state_dir *directory = config->state_dir;

	if (!state_dir_has(directory, RECORDS_FILE) ||
	    (state_dir_remove(directory, RECORDS_FILE) && fsync(directory->fd) == 0))
		return true;
	log_error("cannot remove %s/" RECORDS_FILE ": %s", directory->path, strerror(errno));
	return false;
}

bool idle_marks_set(const struct idle_marks *marks, uint32_t number, bool idle)
{
	char mark = idle ? 1 : 0;

	fence_await();
	return marks->fd >= 0 && pwrite(marks->fd, &mark, 1, MARKS_START + (off_t)number) == 1;
}
