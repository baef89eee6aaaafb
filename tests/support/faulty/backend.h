/* A back end that passes every operation on to another, and injects faults on the way. */
#pragma once

#include "tests/support/faulty/rules.h"

/* The result owns `inner`, and `rules` must outlast it. Aborts if memory runs out. */
struct fsal_backend *faulty_wrap(struct fsal_backend *inner, struct faulty_rules *rules);
