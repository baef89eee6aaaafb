/* Drawing the screen of `top`. */
#pragma once

#include "tools/ctl/interval.h"

/* What two consecutive answers to the "heat" command hold. */
struct view {
	struct interval interval;
	json_t *heat_before;
	json_t *heat_after;
	const char *message;
};

/* How many cells the heat map has room for in the terminal as it is now. */
unsigned screen_heat_cells(void);

void screen_open(void);
void screen_draw(const struct view *view);
