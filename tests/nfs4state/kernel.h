/* F_GETDELEG and F_SETDELEG of Linux 6.19, which older C libraries lack. */
#pragma once

#include <stdint.h>

enum {
	GET_DELEGATION = 1039,
	SET_DELEGATION = 1040,
};

struct kernel_delegation {
	uint32_t flags;
	uint16_t type;
	uint16_t unused;
};
