/* Helpers that read the daemon's statistics, on top of the wire tests' fixture. */
#pragma once

#include <jansson.h>

#include "tests/support/box/box.h"
#include "tests/support/wire/retry.h"

#define PAGE_PORT 9049
#define PAGE_ADDRESS "127.0.0.1:9049"

/* A directory whose name would break a label, a JSON text or a terminal, and how it is to be shown.
 */
#define ODD_NAME "a\"b\\x41\n\033[2J\xff\u2028\u00e9%s}"
#define ODD_NAME_SHOWN "a\"b\\\\x41\\x0a\\x1b[2J\\xff\\xe2\\x80\\xa8\u00e9%s}"

/* Runs shardnfsctl, asserts success, and gives its output. */
#define control(...) control_with(WORDS(__VA_ARGS__))
char *control_with(const char *const *words);

/* Lasts until the test ends. */
json_t *keep_json(const char *text);
json_t *read_stats(void);

/* The JSON value at that path of keys, which must exist. */
#define part(object, ...) part_under(object, WORDS(__VA_ARGS__))
#define figure(object, ...) figure_under(object, WORDS(__VA_ARGS__))
json_t *part_under(json_t *object, const char *const *keys);
int64_t figure_under(json_t *object, const char *const *keys);

/* The sum of one statistic over all rows of `table`. */
#define sum_over(table, ...) sum_under(table, WORDS(__VA_ARGS__))
int64_t sum_under(json_t *table, const char *const *keys);

/* By an extended regular expression, in which ^ and $ are a line's ends. */
bool matches(const char *text, const char *pattern);
#define expect_match(text, pattern) expect_match_at(text, pattern, __LINE__)
void expect_match_at(const char *text, const char *pattern, int line);

/* All that comes until the other end closes or resets the connection. */
char *read_to_end(int socket);

/* Sends `request` as it is to a port of 127.0.0.1, and gives the answer with its headers. */
char *http_ask(uint16_t port, const char *request);

/* Asserts success, and gives the body. */
char *http_get(uint16_t port, const char *path);

/* Serves the page and a directory with ODD_NAME, and makes calls for every kind of series. */
void serve_every_kind_of_series(void);

/* Fetches the page, and gives each of its series with its value. */
json_t *read_page(void);
