/*
 * Allocation that succeeds or ends the process. Whatever a client can make us allocate has a
 * limit of its own, and a restart loses nothing that was acknowledged.
 */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

void *must_malloc(size_t size) __attribute__((returns_nonnull));
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
char *must_strdup(const char *text) __attribute__((returns_nonnull));
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* The same treatment for what a library allocated. */
void *must(void *allocated) __attribute__((returns_nonnull));
