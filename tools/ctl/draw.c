#include "tools/ctl/draw.h"

#include <curses.h>
#include <stdarg.h>

void draw_text(int line, int column, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (column < COLS)
		mvaddnstr(line, column, text, COLS - column);
}

void draw_highlight(int line)
{
	mvchgat(line, 0, -1, A_REVERSE, 0, NULL);
}
