/* The settings of one measurement. One table serves the flags, the grids and the reports. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AUTO UINT64_MAX

enum workload {
	WRITE,
	REWRITE,
	READ,
	REREAD,
	RANDOM_READ,
	RANDOM_WRITE,
	READ_MODIFY_WRITE,
	GETATTR,
	LOOKUP,
	CREATE_REMOVE,
	LISTING,
	COMPILE,
	CACHE_ALONE,
	MAKE_NAMES, /* only to prepare for others */
};

enum client_kind {
	BUILTIN,
	KERNEL,
	LOCAL,
};

enum {
	IN_FLIGHT_MAX = 1024,
	TRANSFER_MAX = 1024 * 1024,
};

/* A choice is the place of its word. Grids vary the later ones faster. */
struct trial {
	uint64_t file_size;
	uint64_t shared;
	uint64_t names;
	uint64_t memory;
	uint64_t max_xfer;
	uint64_t client;
	uint64_t version;
	uint64_t udp;
	uint64_t soft;
	uint64_t timeout_ms;
	uint64_t connections;
	uint64_t in_flight;
	uint64_t read_ahead;
	uint64_t size;
	uint64_t rsize;
	uint64_t wsize;
	uint64_t block;
	uint64_t stable;
	uint64_t attr_cache;
	uint64_t retransmit; /* in thousandths of a percent */
	uint64_t batch;
	uint64_t duration_ms; /* AUTO for one pass over the file */
	uint64_t workload;
	uint64_t threads;
	uint64_t drc_max_bytes;
	uint64_t drc_scope;
	uint64_t drc_hash_size;
	uint64_t drc;
};

enum parameter_type {
	NUMBER,
	SIZE,
	DECIMAL, /* kept in thousandths */
	CHOICE,
};

/* Who obeys a parameter. */
enum parameter_scope {
	ANY_CLIENT,
	MOUNT_OPTION, /* the built-in client, or a mount of our own */
	BUILTIN_ONLY,
	DAEMON_FLAG,
	DAEMON_LIVE,
};

struct parameter {
	const char *name;
	size_t offset;
	enum parameter_type type;
	enum parameter_scope scope;
	const char *words; /* a choice's, with bars between; else NULL, or the word for AUTO */
	uint64_t least;
	uint64_t most;
	const char *initial;
	const char *help;
	bool emulated; /* by the built-in client, as it belongs to a kernel's */
};

enum {
	PARAMETERS = sizeof(struct trial) / sizeof(uint64_t)
};

/* In the order of the structure. */
extern const struct parameter parameters[PARAMETERS];

#define PLACE_OF(field) (offsetof(struct trial, field) / sizeof(uint64_t))

/* NULL if there is none. */
const struct parameter *parameter_named(const char *name);

/* A bad value ends the program. */
uint64_t parameter_read(const struct parameter *parameter, const char *text);

struct value_text {
	char text[32];
};

struct value_text parameter_show(const struct parameter *parameter, uint64_t value);

uint64_t trial_get(const struct trial *trial, size_t place);
void trial_set(struct trial *trial, size_t place, uint64_t value);
struct value_text trial_show(const struct trial *trial, size_t place);
struct trial trial_default(void);

/* What --rsize or --wsize, or else --size, asks for. */
uint64_t trial_transfer(const struct trial *trial, bool writing);
