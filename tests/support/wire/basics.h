/* Assertions, waits and memory for the wire tests. Any error in this library fails the test. */
#pragma once

#include <check.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#else
#define SANITIZED false
#endif

/* A list of strings that ends with NULL. */
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* ck_assert_msg() for hot paths: Check writes to a file at each assertion that passes. */
#define require(condition, ...) \
	do { \
		if (!(condition)) \
			ck_abort_msg(__VA_ARGS__); \
	} while (0)

/* For a system call, which is named with its errno if it fails. */
#define must(call) require((call) >= 0, "%s: %s", #call, last_error())

enum {
	TIMEOUT_SECONDS = 30 /* the timeout of every wait */
};

#define wait_until(condition) \
	do { \
		time_t wait_began = time(NULL); \
		while (!(condition)) \
			keep_waiting(wait_began, #condition); \
	} while (0)

void keep_waiting(time_t began, const char *condition);
const char *last_error(void);

/* Zeroed memory that lasts until the test's process ends, so that no test frees anything. */
void *keep(size_t size);
char *keep_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *keep_repeated(char letter, size_t count);

/* For long runs: keep_release() frees all that was kept since the mark was taken. */
const void *keep_mark(void);
void keep_release(const void *mark);

/* The whole of an open file, with a NUL after it. `length` may be NULL. */
char *keep_contents(int file, size_t *length);

/* `size` bytes with no short period, the same on every run. */
void *keep_pattern(size_t size);
