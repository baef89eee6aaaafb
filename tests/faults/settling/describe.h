/* Texts that two scenes share if the same has happened in both. */
#pragma once

#include "tests/faults/settling/scene.h"

/* The scene's files, as a local program sees them. */
const char *describe_files(void);

/* Its locks and share reservations, as local programs and other clients meet them. */
const char *describe_state(void);

/* All of a reply that does not depend on the time or on which scene it is. */
const char *describe_reply(struct call call, struct reply reply);
