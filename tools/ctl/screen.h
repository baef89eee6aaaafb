/* Drawing the live view. */
#pragma once

#include "tools/ctl/figures.h"

/* Two answers to "heat", and the statistics in them. */
struct view {
	struct interval span;
	json_t *heat_before;
	json_t *heat_after;
	const char *message;
};

/* How many cells the heat map has room for in the terminal as it is now. */
unsigned screen_heat_cells(void);

void screen_open(void);
void screen_draw(const struct view *view);
