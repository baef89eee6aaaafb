#include "tools/ctl/screen.h"

#include <curses.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "tools/ctl/load.h"
#include "tools/ctl/show.h"
#include "tools/ctl/traffic.h"

enum {
	COLUMNS_MIN = 80,
	LINES_MIN = 20,
	TABLES_LINE = 7,
	PROCEDURES_WIDTH = 45,
	HEAT_LINES_MAX = 16,
	HEAT_LEVELS = 7,
};

/* Levels of lock wait in each second: none, under 10 us, then powers of ten to 100 ms and more. */
static const char heat_marks[HEAT_LEVELS + 1] = ".:-+*#@";
static const short heat_colours[HEAT_LEVELS] = { COLOR_BLUE,   COLOR_CYAN,   COLOR_GREEN,
						 COLOR_YELLOW, COLOR_YELLOW, COLOR_RED,
						 COLOR_RED };

void screen_open(void)
{
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	if (!has_colors() || start_color() != OK || use_default_colors() != OK)
		return;
	for (int level = 0; level < HEAT_LEVELS; level++)
		init_pair((short)(level + 1), heat_colours[level], -1);
}

/* Cuts the text at the right edge, where curses would wrap it. */
static void __attribute__((format(printf, 3, 4))) put(int line, int column, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (column < COLS)
		mvaddnstr(line, column, text, COLS - column);
}

static void highlight(int line)
{
	mvchgat(line, 0, -1, A_REVERSE, 0, NULL);
}

static int heat_lines(void)
{
	int lines = LINES / 6;

	return lines < 1 ? 1 : lines < HEAT_LINES_MAX ? lines : HEAT_LINES_MAX;
}

unsigned screen_heat_cells(void)
{
	return (unsigned)(heat_lines() * COLS);
}

static void draw_calls(struct interval interval)
{
	struct load load = load_total(interval);
	struct traffic traffic = traffic_total(interval);
	long up = (long)(snapshot_number(interval.after, "process.uptime_ns") / 1e9);

	put(0, 0,
	    "shardnfsd  up %ld:%02ld:%02ld  cpu %.0f%% of %.0f00%%  memory %s  connections %.0f",
	    up / 3600, up / 60 % 60, up % 60, interval_rate(interval, "process.cpu_ns") / 1e7,
	    snapshot_number(interval.after, "process.processors"),
	    show_bytes(snapshot_number(interval.after, "process.resident_bytes")).text,
	    snapshot_number(interval.after, "tcp.connections"));
	highlight(0);
	put(1, 0, "calls   %s/s  errors %s/s  retries %s/s  in %s/s  out %s/s",
	    show_count(ratio_or_zero(load.calls, interval.seconds)).text,
	    show_count(ratio_or_zero(load.errors, interval.seconds)).text,
	    show_count(ratio_or_zero(traffic.retransmissions, interval.seconds)).text,
	    show_bytes(ratio_or_zero(traffic.received_bytes, interval.seconds)).text,
	    show_bytes(ratio_or_zero(traffic.sent_bytes, interval.seconds)).text);
	put(2, 0, "latency queued %s  in filesystem %s (p50 %s, p99 %s)  on loops %.0f%%",
	    show_time(ratio_or_zero(load.queued_ns, load.calls)).text,
	    show_time(ratio_or_zero(load.filesystem_ns, load.calls)).text,
	    show_time(load_percentile(&load, 0.5)).text,
	    show_time(load_percentile(&load, 0.99)).text,
	    100 * fmin(1, ratio_or_zero(interval_delta(interval, "rpc.calls_on_loop"),
					interval_delta(interval, "rpc.calls"))));
}

static void draw_threads(struct interval interval)
{
	static const char bar[] = "||||||||||||||||||||";
	double count = snapshot_number(interval.after, "threads.count");
	double busy = interval_rate(interval, "threads.busy_ns") / 1e9;
	int width = (int)strlen(bar);

	put(3, 0, "threads %.0f%s  [%-*.*s] %.1f busy  all busy %.0f%%  waiting %s", count,
	    snapshot_number(interval.after, "threads.auto") > 0 ? " (auto)" : "", width,
	    (int)lround(width * ratio_or_zero(busy, count)), bar, busy,
	    interval_rate(interval, "threads.all_busy_ns") / 1e7,
	    show_count(round(interval_rate(interval, "threads.queue_wait_ns") / 1e9)).text);
}

static void draw_cache(struct interval interval)
{
	struct interval cache = interval_in(interval, "drc");

	put(4, 0, "cache   %s  %.0f buckets  %s entries  %s of %s  longest chain %s",
	    json_string_value(snapshot_find(cache.after, "mode")),
	    snapshot_number(cache.after, "hash_size"),
	    show_count(snapshot_number(cache.after, "entries")).text,
	    show_bytes(snapshot_number(cache.after, "bytes")).text,
	    show_bytes(snapshot_number(cache.after, "max_bytes")).text,
	    show_count(snapshot_number(cache.after, "longest_chain")).text);
	put(5, 0, "locks   %s/s  contended %.2f%%  waited %s/s  early evictions %s/s",
	    show_count(interval_rate(cache, "lock.acquisitions")).text,
	    100 * ratio_or_zero(interval_delta(cache, "lock.contended"),
				interval_delta(cache, "lock.acquisitions")),
	    show_time(interval_rate(cache, "lock.wait_ns")).text,
	    show_count(interval_rate(cache, "early_evictions")).text);
}

static void draw_procedures(struct interval interval, int lines)
{
	struct load loads[LOADS_MAX];
	size_t count = load_by_procedure(interval, loads);

	put(TABLES_LINE, 0, "%-15s %7s %6s %6s %6s", "PROCEDURE", "CALLS/s", "QUEUED", "IN FS",
	    "P99");
	for (int i = 0; i < lines && (size_t)i < count; i++) {
		const struct load *load = &loads[i];
		char name[32];

		snprintf(name, sizeof(name), "%s %s", load->program, load->procedure);
		put(TABLES_LINE + 1 + i, 0, "%-16.16s %6s %6s %6s %6s", name,
		    show_count(ratio_or_zero(load->calls, interval.seconds)).text,
		    show_time(load->queued_ns / load->calls).text,
		    show_time(load->filesystem_ns / load->calls).text,
		    show_time(load_percentile(load, 0.99)).text);
	}
}

/* An address that does not fit loses its start, because addresses differ most at the end. */
static void draw_clients(struct interval interval, int lines)
{
	struct traffic rows[TRAFFIC_ROWS_MAX];
	size_t count = traffic_by_row(interval, "clients", rows);
	int left = PROCEDURES_WIDTH + 2;
	int width = COLS - left - 16 < 39 ? COLS - left - 16 : 39;

	put(TABLES_LINE, left, "%-*s %7s %7s", width, "CLIENT", "CALLS/s", "BYTES/s");
	for (int i = 0; i < lines && (size_t)i < count; i++) {
		const struct traffic *traffic = &rows[i];
		int surplus = (int)strlen(traffic->name) - width;

		put(TABLES_LINE + 1 + i, left, "%-*s %7s %7s", width,
		    traffic->name + (surplus > 0 ? surplus : 0),
		    show_count(ratio_or_zero(traffic->calls, interval.seconds)).text,
		    show_bytes(ratio_or_zero(traffic->received_bytes + traffic->sent_bytes,
					     interval.seconds))
			    .text);
		if (surplus > 0)
			put(TABLES_LINE + 1 + i, left, "~");
	}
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
static void draw_heat(const struct view *view, int top)
{
	struct interval cache = interval_in(view->interval, "drc");
	bool single = strcmp(json_string_value(snapshot_find(cache.after, "mode")), "single") == 0;
	size_t cells = json_array_size(view->heat_after);

	put(top, 0, "LOCK WAIT/s, %s buckets a cell",
	    show_count(ratio_or_zero(snapshot_number(cache.after, "hash_size"), (double)cells))
		    .text);
	put(top, COLS - 46, ". 0  : <10us  - + * by tens  # <100ms  @ more");
	highlight(top);
	for (size_t i = 0; i < cells && i < screen_heat_cells(); i++)
		mvaddch(top + 1 + (int)i / COLS, (int)i % COLS,
			single ? heat_mark(interval_delta(cache, "lock.acquisitions"),
					   interval_rate(cache, "lock.wait_ns"))
			       : heat_mark(cell_delta(view, i, 0),
					   ratio_or_zero(cell_delta(view, i, 2),
							 view->interval.seconds)));
}

void screen_draw(const struct view *view)
{
	int heat_top = LINES - 3 - heat_lines();

	erase();
	if (COLS < COLUMNS_MIN || LINES < LINES_MIN) {
		put(0, 0, "Needs %dx%d; q quits.", COLUMNS_MIN, LINES_MIN);
		refresh();
		return;
	}
	draw_calls(view->interval);
	draw_threads(view->interval);
	draw_cache(view->interval);
	draw_procedures(view->interval, heat_top - TABLES_LINE - 2);
	draw_clients(view->interval, heat_top - TABLES_LINE - 2);
	highlight(TABLES_LINE);
	draw_heat(view, heat_top);
	put(LINES - 2, 0, "%s", view->message);
	put(LINES - 1, 0,
	    "threads: t halve, T double, a auto   buckets: h, H, A   m mode   q quit");
	highlight(LINES - 1);
	refresh();
}
