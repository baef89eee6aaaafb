#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/text.h"
#include "tests/fuzz/jail.h"
#include "tests/fuzz/tree.h"
#include "tests/support/unit/mock_resolver.h"

#define SEPARATOR "\n--\n"

const struct fuzz_target *const fuzz_targets[] = {
	&calls_target,  &certificates_target, &control_target, &exports_target, &kerberos_target,
	&keytab_target, &settings_target,     &state_target,   &tls_target,
};

void target_begin(const struct fuzz_target *target, const char *kept)
{
	jail_enter(kept);
	tree_mount();
	jail_lock();
	tree_reset();
	mock_resolver_install();
	if (target->prepare)
		target->prepare();
}

void target_run(const struct fuzz_target *target, struct input input)
{
	target->run(input);
	ensure(tree_is_unharmed());
}

void broken(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
	abort();
}

bool is_safe_to_show(const char *lines)
{
	size_t size = strlen(lines) + 16;
	char *escaped = must_malloc(size);
	char *copy = must_strdup(lines);
	bool safe = true;

	for (char *rest = copy; safe && rest;) {
		const char *line = strsep(&rest, "\n");

		text_escape(escaped, size, line);
		safe = strcmp(escaped, line) == 0;
	}
	free(copy);
	free(escaped);
	return safe;
}

static void skip(struct input *input, size_t size)
{
	input->bytes += size;
	input->size -= size;
}

bool take_part(struct input *input, struct input *part)
{
	if (!input->size)
		return false;

	const uint8_t *end = memmem(input->bytes, input->size, SEPARATOR, strlen(SEPARATOR));

	*part = (struct input){ input->bytes, end ? (size_t)(end - input->bytes) : input->size };
	skip(input, part->size + (end ? strlen(SEPARATOR) : 0));
	return true;
}

void take_bytes(struct input *input, void *to, size_t size)
{
	size_t there = size < input->size ? size : input->size;

	memset(to, 0, size);
	if (there) {
		memcpy(to, input->bytes, there);
		skip(input, there);
	}
}

uint8_t take_byte(struct input *input)
{
	uint8_t byte;

	take_bytes(input, &byte, 1);
	return byte;
}
