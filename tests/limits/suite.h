/* The fixture of the tests of limits: the wire tests' fixture, plus a file of 1 MiB. */
#pragma once

#include "tests/support/wire/wire.h"

#define BAD "127.0.0.2"
#define GOOD "127.0.0.3"

extern struct handle large; /* holds `pattern` */
extern const uint8_t *pattern; /* of 1 MiB */

/* Calls serve(), and creates `large`. */
void serve_large(const char *const *flags);

struct client dial_from(const char *address);
int64_t statistic(const char *name);

/* A call as it goes over TCP, with its record mark. */
struct xdr record_of(struct call call);

/* Sends `count` READs of all of `large`, without reading the replies. */
void ask_for_mebibytes(const struct client *asker, int count);

/* Reads `count` replies, and asserts that each call succeeded. */
void take_replies(const struct client *asker, uint32_t procedure, int count);

/* Returns a file on which calls block, as on a stalled disk, until resume_disk(). */
struct handle stalled_file(void);
void resume_disk(void);

/* Asserts that a new connection from `address` gets both small and 1 MiB calls answered. */
void expect_service_for(const char *address);

/* Waits until the daemon holds no memory for calls. */
void expect_nothing_buffered(void);

/* A number from a "status" file of /proc. */
uint64_t status_field(const char *path, const char *name, int base);

/* Each file's tests. */
void add_abuse_tests(TCase *tests);
void add_memory_tests(TCase *tests);
void add_connection_tests(TCase *tests);
void add_process_tests(TCase *tests);
