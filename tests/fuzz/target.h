/* What libFuzzer and the replay both run. Every target runs in the jail. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "server/base/memory.h"

struct input {
	const uint8_t *bytes;
	size_t size;
};

#define TEXT(text) ((struct input){ (const uint8_t *)(text), strlen(text) })

struct fuzz_target {
	const char *name; /* also of its directory in corpus/ */
	void (*prepare)(void);
	void (*run)(struct input input); /* NULL if the build lacks what it drives */

	/* NULL, or something that a corpus should reach and no input so far has. */
	const char *(*unreached)(void);
};

enum {
	FUZZ_TARGETS = 9
};

extern const struct fuzz_target calls_target;
extern const struct fuzz_target certificates_target;
extern const struct fuzz_target control_target;
extern const struct fuzz_target exports_target;
extern const struct fuzz_target kerberos_target;
extern const struct fuzz_target keytab_target;
extern const struct fuzz_target settings_target;
extern const struct fuzz_target state_target;
extern const struct fuzz_target tls_target;
extern const struct fuzz_target *const fuzz_targets[FUZZ_TARGETS];

/* Enters the jail, and prepares the target. `kept` is as for jail_enter(). */
void target_begin(const struct fuzz_target *target, const char *kept);

/* Runs one input, which must leave alone what no client may change. */
void target_run(const struct fuzz_target *target, struct input input);

/* libFuzzer notices a failed check only if it crashes. */
#define ensure(condition) ((condition) ? (void)0 : broken(__FILE__, __LINE__, #condition))
void broken(const char *file, int line, const char *condition) __attribute__((noreturn));

/* Whether the text is free of characters that a terminal would act on. */
bool is_safe_to_show(const char *lines);

/*
 * Takes what comes before the next line of "--". With a separator in place of lengths, a part can
 * grow without spoiling the others.
 */
bool take_part(struct input *input, struct input *part);

/* Past the end there are zeros. */
void take_bytes(struct input *input, void *to, size_t size);
uint8_t take_byte(struct input *input);
