/* Measures the duplicate-request cache in this process, with a thread for each "connection". */
#pragma once

#include "tools/bench/common/result.h"

/*
 * The cache is full, so each call evicts an entry. With `--seconds pass`, it measures filling it.
 */
struct result cache_alone_measure(const struct trial *trial);
