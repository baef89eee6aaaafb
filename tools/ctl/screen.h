/* Drawing the screen of `top`. */
#pragma once

#include "tools/ctl/history.h"

/* The key f steps through these. */
enum files_pane {
	FILES_IF_THERE_IS_ROOM,
	FILES_ALONE, /* in the place of the procedures and clients */
	FILES_OFF,
	FILES_PANES,
};

/* What two consecutive answers to the "heat" command hold. */
struct view {
	struct interval interval;
	json_t *heat_before;
	json_t *heat_after;
	const struct history *history;
	const char *error; /* empty, or shown in place of the last change */
	json_t *busiest; /* from the "files" command */
	enum files_pane files_pane;
};

/* How many cells the heat map has room for in the terminal as it is now. */
unsigned screen_heat_cells(void);

void screen_open(void);
void screen_draw(const struct view *view);
