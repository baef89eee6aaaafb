/*
 * Allocation that either succeeds or aborts. Aborting is acceptable because everything that a
 * client can make the server allocate has its own limit, and a restart loses no acknowledged data.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

void *must_malloc(size_t size) __attribute__((returns_nonnull));
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *must_calloc_aligned(size_t alignment, size_t size) __attribute__((returns_nonnull));
void *must_resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
char *must_strdup(const char *text) __attribute__((returns_nonnull));
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *must_vformat(const char *format, va_list arguments)
	__attribute__((format(printf, 1, 0), returns_nonnull));

/* Aborts if a library's allocation returned NULL, and otherwise returns it. */
void *must(void *allocated) __attribute__((returns_nonnull));

/* A zeroed object of a type that needs more alignment than malloc() gives. */
#define MUST_NEW_ALIGNED(type) ((type *)must_calloc_aligned(_Alignof(type), sizeof(type)))
