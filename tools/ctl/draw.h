/* The parts of the screen of `top`. */
#pragma once

#include "tools/ctl/screen.h"

/* draw.c. Text is cut at the right edge, where curses would wrap it. */
void draw_text(int line, int column, const char *format, ...) __attribute__((format(printf, 3, 4)));
void draw_highlight(int line);

/* draw_heat.c: a heading, `lines` of cells, and a legend. */
void draw_heat_init(void);
void draw_heat(const struct view *view, int top, int lines);

/* draw_history.c: a heading, bars of `lines`, a line of marks, and the last change. */
void draw_history(const struct view *view, int top, int lines);

/* draw_files.c: a heading, and up to `lines` of files. */
void draw_files(const struct view *view, int top, int lines);
