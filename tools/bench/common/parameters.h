/* The table of a trial's settings, which the flags, the grids and the reports all read. */
#pragma once

#include "tools/bench/common/trial.h"

enum parameter_type {
	NUMBER,
	SIZE,
	DECIMAL, /* kept in thousandths */
	CHOICE,
};

/* What a parameter configures. */
enum parameter_scope {
	ANY_CLIENT,
	MOUNT_OPTION, /* the built-in client, or the kernel's with --remount */
	BUILTIN_ONLY,
	OWN_DAEMON, /* this and the rest need the benchmark's own daemon */
	DAEMON_FLAG,
	DAEMON_LIVE,
};

struct parameter {
	const char *name;
	size_t offset;
	enum parameter_type type;
	enum parameter_scope scope;
	const char *words; /* "a|b|c" for a choice; otherwise NULL, or the word for AUTO */
	uint64_t min;
	uint64_t max;
	const char *initial;
	const char *help;
	bool emulated; /* a feature of a kernel's client, which the built-in one imitates */
};

enum {
	PARAMETERS = sizeof(struct trial) / sizeof(uint64_t)
};

/* In the order of the fields of struct trial. */
extern const struct parameter parameters[PARAMETERS];

#define INDEX_OF(field) (offsetof(struct trial, field) / sizeof(uint64_t))
#define MASK_OF(field) (UINT64_C(1) << INDEX_OF(field))

/* Returns NULL if no parameter has that name. */
const struct parameter *parameter_named(const char *name);

/* The name of the first setting in a mask, which is not 0. */
const char *parameter_name_in(uint64_t mask);

/* A bad value ends the program. */
uint64_t parameter_read(const struct parameter *parameter, const char *text);

struct value_text parameter_show(const struct parameter *parameter, uint64_t value);
