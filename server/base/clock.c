#include "server/base/clock.h"

uint64_t clock_offset;
