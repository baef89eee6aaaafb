/* The heat map of `top`: the time waited for the lock of each range of hash buckets. */
#include <curses.h>
#include <math.h>
#include <string.h>

#include "tools/ctl/draw.h"
#include "tools/ctl/show.h"

enum {
	HEAT_LEVELS = 7
};

#define LEGEND "[.] none [:] <10us [-] <100us [+] <1ms [*] <10ms [#] <100ms [@] more [ ] unused"

static const char heat_marks[HEAT_LEVELS + 1] = ".:-+*#@";
static const short heat_colours[HEAT_LEVELS] = { COLOR_BLUE,   COLOR_CYAN,   COLOR_GREEN,
						 COLOR_YELLOW, COLOR_YELLOW, COLOR_RED,
						 COLOR_RED };

void draw_heat_init(void)
{
	if (!has_colors() || start_color() != OK || use_default_colors() != OK)
		return;
	for (int level = 0; level < HEAT_LEVELS; level++)
		init_pair((short)(level + 1), heat_colours[level], -1);
}

static double cell_delta(const struct view *view, size_t cell, size_t column)
{
	bool comparable = json_array_size(view->heat_before) == json_array_size(view->heat_after);
	double before =
		json_number_value(json_array_get(json_array_get(view->heat_before, cell), column));
	double after =
		json_number_value(json_array_get(json_array_get(view->heat_after, cell), column));

	return comparable && after >= before ? after - before : 0;
}

static chtype heat_mark(double acquisitions, double waited_ns)
{
	int level = waited_ns <= 0
			    ? 0
			    : (int)fmax(1, fmin(HEAT_LEVELS - 1, floor(log10(waited_ns)) - 2));

	return acquisitions > 0 ? (chtype)heat_marks[level] | COLOR_PAIR(level + 1) : ' ';
}

/* In single mode all buckets share one lock, so every cell shows that lock. */
void draw_heat(const struct view *view, int top, int lines)
{
	struct interval cache = interval_in(view->interval, "drc");
	bool single = strcmp(json_string_value(snapshot_find(cache.after, "mode")), "single") == 0;
	size_t cells = json_array_size(view->heat_after);

	if (single)
		draw_text(top, 0, "TIME WAITED EACH SECOND FOR THE ONE LOCK OF ALL HASH BUCKETS");
	else
		draw_text(top, 0,
			  "TIME WAITED EACH SECOND FOR LOCKS; hash buckets in each character: %s",
			  show_count(ratio_or_zero(snapshot_number(cache.after, "hash_size"),
						   (double)cells))
				  .text);
	draw_highlight(top);
	draw_text(top + 1 + lines, 0, LEGEND);
	for (size_t i = 0; i < cells && i < (size_t)lines * (size_t)COLS; i++)
		mvaddch(top + 1 + (int)i / COLS, (int)i % COLS,
			single ? heat_mark(interval_delta(cache, "lock.acquisitions"),
					   interval_rate(cache, "lock.wait_ns"))
			       : heat_mark(cell_delta(view, i, 0),
					   ratio_or_zero(cell_delta(view, i, 2),
							 view->interval.seconds)));
}
