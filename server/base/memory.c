#include "server/base/memory.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *must(void *allocated)
{
	if (!allocated) {
		warnx("out of memory");
		abort();
	}
	return allocated;
}

void *must_malloc(size_t size)
{
	return must(malloc(size ? size : 1));
}

void *must_calloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

void *must_calloc_aligned(size_t alignment, size_t size)
{
	return memset(must(aligned_alloc(alignment, size)), 0, size);
}

void *must_resize(void *array, size_t count, size_t size)
{
	return must(reallocarray(array, count ? count : 1, size));
}

char *must_strdup(const char *text)
{
	return must(strdup(text));
}

char *must_vformat(const char *format, va_list arguments)
{
	char *text;

	return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *must_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = must_vformat(format, arguments);
	va_end(arguments);
	return text;
}
