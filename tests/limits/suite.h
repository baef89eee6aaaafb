/* The setting of a test of the limits: that of a wire test, with a large file. */
#pragma once

#include "tests/support/wire/wire.h"

#define BAD "127.0.0.2"
#define GOOD "127.0.0.3"

extern struct handle large; /* holds `pattern` */
extern const uint8_t *pattern; /* of 1 MiB */

/* serve(), and makes that file. */
void serve_large(const char *const *flags);

struct client dial_from(const char *address);
int64_t statistic(const char *name);

/* A call as it goes over TCP, with its record mark. */
struct xdr record_of(struct call call);

/* Asks for `large` so many times, and takes no reply. */
void ask_for_mebibytes(const struct client *asker, int count);

/* Takes so many replies, and asserts that each call succeeded. */
void take_replies(const struct client *asker, uint32_t procedure, int count);

/* A file at which calls wait, as at a disk that sleeps, until wake_disk(). */
struct handle sleeping_file(void);
void wake_disk(void);

/* A new connection from there gets small calls and those of 1 MiB answered. */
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
