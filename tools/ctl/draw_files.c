/* The pane of `top` with the busiest files. */
#include <curses.h>
#include <string.h>

#include "tools/ctl/draw.h"
#include "tools/ctl/show.h"
#include "tools/ctl/watching.h"

enum {
	RATES_WIDTH = 3 * 8,
	USER_WIDTH = 9,
};

/* Text that does not fit loses its start, because paths and addresses differ most at the end. */
static void draw_end_of(int line, int column, int width, const char *text)
{
	int surplus = (int)strlen(text) - width;
	const char *shown = text + (surplus > 0 ? surplus + 1 : 0);

	while ((*shown & 0xc0) == 0x80) /* within a character of UTF-8 */
		shown++;
	draw_text(line, column, "%s%s", surplus > 0 ? "~" : "", shown);
}

void draw_files(const struct view *view, int top, int lines)
{
	json_t *rows = json_object_get(view->busiest, "files");
	double seconds = snapshot_number(view->busiest, "seconds");
	int client_width = COLS < 120 ? 15 : 26;
	int user_column = RATES_WIDTH + client_width + 1;
	int path_column = user_column + USER_WIDTH + 1;

	draw_text(top, 0, "%7s %7s %7s %-*s %-*s FILE", "CALLS/s", "READ/s", "WRITE/s",
		  client_width, "CLIENT", USER_WIDTH, "USER");
	draw_highlight(top);
	for (int i = 0; i < lines && (size_t)i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, (size_t)i);
		int line = top + 1 + i;

		watching_name_user(row);
		draw_text(
			line, 0, "%7s %7s %7s",
			show_count(ratio_or_zero(snapshot_number(row, "calls"), seconds)).text,
			show_bytes(ratio_or_zero(snapshot_number(row, "read_bytes"), seconds)).text,
			show_bytes(ratio_or_zero(snapshot_number(row, "written_bytes"), seconds))
				.text);
		draw_end_of(line, RATES_WIDTH, client_width,
			    json_string_value(json_object_get(row, "client")));
		draw_end_of(line, user_column, USER_WIDTH, watching_user_text(row));
		draw_end_of(line, path_column, COLS - path_column,
			    json_string_value(json_object_get(row, "path")));
	}
}
