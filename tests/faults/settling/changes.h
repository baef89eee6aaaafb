/* Every kind of change, as a call that succeeds in a new scene. */
#pragma once

#include "tests/faults/settling/scene.h"

struct kind {
	const char *name; /* NULL ends a list */
	struct call (*build)(void); /* first makes any calls that have to come before */
	unsigned versions;
	bool changes_state;
};

/* Those that version 3 has, and the others with NLM's. */
extern const struct kind common_kinds[];
extern const struct kind further_kinds[];

const struct kind *kind_named(const char *name);

/* Numbers the pairs of a kind and one of its versions that is among `versions`. */
int count_cases(unsigned versions);
const struct kind *kind_of_case(unsigned versions, int index, enum version *version);

/* PUTFH and these operations, by the scene's client. */
#define compound_on(file, ...) nfs4_call(scene.self, OPS(op_putfh(file), __VA_ARGS__))

/* Asserts that the client can go on with the stateid in a reply, and with its owners' seqids. */
void expect_usable_stateid(struct results results);
