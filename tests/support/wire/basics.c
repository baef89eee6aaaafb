#include "tests/support/wire/basics.h"

#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The blocks form a list, so that the leak checker finds them reachable at exit. */
static struct block {
	struct block *older;
	max_align_t bytes[];
} * newest;

void keep_waiting(time_t began, const char *condition)
{
	require(time(NULL) - began < TIMEOUT_SECONDS, "waited in vain for %s", condition);
	/* A long wait polls less often, to leave the processors to other tests. */
	usleep(time(NULL) - began < 2 ? 2000 : 20000);
}

const char *last_error(void)
{
	return strerror(errno);
}

void *keep(size_t size)
{
	struct block *block = calloc(1, sizeof(*block) + size);

	require(block, "no memory for %zu bytes", size);
	block->older = newest;
	newest = block;
	return block->bytes;
}

const void *keep_mark(void)
{
	return newest;
}

void keep_release(const void *mark)
{
	while (newest != mark) {
		struct block *block = newest;

		newest = block->older;
		free(block);
	}
}

char *keep_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	must(length);

	char *kept = memcpy(keep((size_t)length + 1), text, (size_t)length);

	free(text);
	return kept;
}

char *keep_repeated(char letter, size_t count)
{
	return memset(keep(count + 1), letter, count);
}

char *keep_contents(int file, size_t *length)
{
	struct stat status;

	must(fstat(file, &status));

	char *contents = keep((size_t)status.st_size + 1);
	ssize_t got = pread(file, contents, (size_t)status.st_size, 0);

	must(got);
	if (length)
		*length = (size_t)got;
	return contents;
}

void *keep_pattern(size_t size)
{
	uint8_t *bytes = keep(size);
	uint32_t state = 1;

	for (size_t i = 0; i < size; i++) {
		state = state * 1664525 + 1013904223;
		bytes[i] = state >> 24;
	}
	return bytes;
}
