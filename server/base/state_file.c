#include "server/base/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "server/base/fence.h"
#include "server/base/log.h"
#include "server/base/memory.h"

#define CHECKSUM_FORMAT "checksum %016" PRIx64 "\n"
#define CHECKSUM_LENGTH (sizeof("checksum 0123456789abcdef\n") - 1)

/*
 * Returns NULL and sets errno on failure. Stops at a NUL byte, so such a file fails its checksum.
 */
static char *read_text(int directory, const char *name)
{
	int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char *text = NULL;
	size_t size = 0;

	if (fd < 0)
		return NULL;

	FILE *file = must(fdopen(fd, "r"));

	if (getdelim(&text, &size, '\0', file) < 0) {
		free(text);
		text = ferror(file) ? NULL : must_strdup("");
	}

	int error = errno;

	fclose(file);
	errno = error;
	return text;
}

/* Verifies the checksum, and removes its line from `text`. */
static bool verify_and_strip_checksum(char *text)
{
	char expected[CHECKSUM_LENGTH + 1];
	size_t length = strlen(text);

	if (length < CHECKSUM_LENGTH)
		return false;
	length -= CHECKSUM_LENGTH;
	snprintf(expected, sizeof(expected), CHECKSUM_FORMAT, XXH3_64bits(text, length));

	bool intact = strcmp(text + length, expected) == 0;

	text[length] = '\0';
	return intact;
}

char *state_file_read(const struct state_dir *state, const char *name, unsigned version)
{
	return state_file_read_advising(
		state, name, version,
		"restore it from a backup, or empty the state directory and mount again on "
		"every client");
}

char *state_file_read_advising(const struct state_dir *state, const char *name, unsigned version,
			       const char *advice)
{
	char *heading = must_format("shardnfs %s %u\n", name, version);
	char *text = read_text(state->fd, name);
	char *body = NULL;

	if (!text)
		log_error("cannot read %s/%s: %s", state->path, name, strerror(errno));
	else if (!verify_and_strip_checksum(text))
		log_error("%s/%s is damaged: %s", state->path, name, advice);
	else if (strncmp(text, heading, strlen(heading)) != 0)
		log_error("%s/%s is of the format \"%.*s\", and this release reads version %u: run "
			  "a newer shardnfsd",
			  state->path, name, (int)strcspn(text, "\n"), text, version);
	else
		body = must_strdup(text + strlen(heading));
	free(text);
	free(heading);
	return body;
}

static bool write_text(const struct state_dir *state, const char *name, const char *text)
{
	int fd = state_dir_open_to_write(state, name, O_WRONLY | O_TRUNC);

	if (fd < 0)
		return false;

	bool written =
		dprintf(fd, "%s" CHECKSUM_FORMAT, text, XXH3_64bits(text, strlen(text))) > 0 &&
		fsync(fd) == 0;
	int error = errno;

	close(fd);
	errno = error;
	return written;
}

bool state_file_write(const struct state_dir *state, const char *name, unsigned version,
		      const char *body)
{
	fence_confirm();

	char *text = must_format("shardnfs %s %u\n%s", name, version, body);
	char *temporary = must_format("%s.new", name);
	bool written = write_text(state, temporary, text);

	fence_await();
	written = written && renameat(state->fd, temporary, state->fd, name) == 0 &&
		  fsync(state->fd) == 0;
	if (!written) {
		int error = errno;

		fence_confirm();
		log_limited_at(LOG_LEVEL_ERROR, NULL, "cannot write %s/%s: %s", state->path, name,
			       strerror(error));
		state_dir_remove(state, temporary);
	}
	free(temporary);
	free(text);
	return written;
}

void state_file_put_field(FILE *out, const char *text)
{
	for (const unsigned char *next = (const unsigned char *)text; *next; next++)
		if (*next <= ' ' || *next > '~' || *next == '%')
			fprintf(out, "%%%02x", *next);
		else
			fputc(*next, out);
}

char *state_file_take_field(char **line)
{
	char *field = strsep(line, " ");
	char *out = field;

	if (!field)
		return NULL;
	for (const char *in = field; *in; in++) {
		if (in[0] == '%' && in[1] && in[2]) {
			*out++ = (char)strtoul((const char[]){ in[1], in[2], '\0' }, NULL, 16);
			in += 2;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return field;
}
