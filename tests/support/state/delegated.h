/* What the tests of delegations share. */
#pragma once

#include "tests/support/state/clients.h"

struct delegated {
	struct client4 *holder;
	struct handle file;
	struct stateid stateid;
};

/* Opens a file in `root` until that brings a delegation, and closes it again. */
struct delegated get_delegation(struct client4 *holder, const char *name, uint32_t access);

/* Opens "file", closes it again, and returns the type of the delegation that came. */
uint32_t delegation_offered(struct client4 *self, uint32_t access);

/* Awaits CB_RECALL, asserts that it is for this delegation, and accepts it. */
void take_recall(const struct delegated *delegated);

void give_back(const struct delegated *delegated);
