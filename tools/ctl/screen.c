#include "tools/ctl/screen.h"

#include <curses.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
	LEAST_COLUMNS = 80,
	LEAST_LINES = 20,
	TABLES_LINE = 7,
	PROCEDURES_WIDTH = 45,
	HEAT_LINES_MAX = 16,
	HEAT_LEVELS = 7,
};

/* By the time waited in a second: none, and then from under 10 us by tens to 100 ms and more. */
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

/* Cut at the right edge, where curses would go on in the next line. */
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

static void draw_calls(struct interval span)
{
	struct load load = whole_load(span);
	struct flow flow = whole_flow(span);
	long up = (long)(figure_of(span.after, "process.uptime_ns") / 1e9);

	put(0, 0,
	    "shardnfsd  up %ld:%02ld:%02ld  cpu %.0f%% of %.0f00%%  memory %s  connections %.0f",
	    up / 3600, up / 60 % 60, up % 60, rate(span, "process.cpu_ns") / 1e7,
	    figure_of(span.after, "process.processors"),
	    show_bytes(figure_of(span.after, "process.resident_bytes")).text,
	    figure_of(span.after, "tcp.connections"));
	highlight(0);
	put(1, 0, "calls   %s/s  errors %s/s  retries %s/s  in %s/s  out %s/s",
	    show_count(share_of(load.calls, span.seconds)).text,
	    show_count(share_of(load.errors, span.seconds)).text,
	    show_count(share_of(flow.retransmissions, span.seconds)).text,
	    show_bytes(share_of(flow.received_bytes, span.seconds)).text,
	    show_bytes(share_of(flow.sent_bytes, span.seconds)).text);
	put(2, 0, "latency queued %s  in filesystem %s (p50 %s, p99 %s)  on loops %.0f%%",
	    show_time(share_of(load.queued_ns, load.calls)).text,
	    show_time(share_of(load.filesystem_ns, load.calls)).text,
	    show_time(load_percentile(&load, 0.5)).text,
	    show_time(load_percentile(&load, 0.99)).text,
	    100 * fmin(1, share_of(growth(span, "rpc.calls_on_loop"), growth(span, "rpc.calls"))));
}

static void draw_threads(struct interval span)
{
	static const char bar[] = "||||||||||||||||||||";
	double count = figure_of(span.after, "threads.count");
	double busy = rate(span, "threads.busy_ns") / 1e9;
	int width = (int)strlen(bar);

	put(3, 0, "threads %.0f%s  [%-*.*s] %.1f busy  all busy %.0f%%  waiting %s", count,
	    figure_of(span.after, "threads.auto") > 0 ? " (auto)" : "", width,
	    (int)lround(width * share_of(busy, count)), bar, busy,
	    rate(span, "threads.all_busy_ns") / 1e7,
	    show_count(round(rate(span, "threads.queue_wait_ns") / 1e9)).text);
}

static void draw_cache(struct interval span)
{
	struct interval cache = interval_in(span, "drc");

	put(4, 0, "cache   %s  %.0f buckets  %s entries  %s of %s  longest chain %s",
	    json_string_value(part_of(cache.after, "mode")), figure_of(cache.after, "hash_size"),
	    show_count(figure_of(cache.after, "entries")).text,
	    show_bytes(figure_of(cache.after, "bytes")).text,
	    show_bytes(figure_of(cache.after, "max_bytes")).text,
	    show_count(figure_of(cache.after, "longest_chain")).text);
	put(5, 0, "locks   %s/s  contended %.2f%%  waited %s/s  early evictions %s/s",
	    show_count(rate(cache, "lock.acquisitions")).text,
	    100 * share_of(growth(cache, "lock.contended"), growth(cache, "lock.acquisitions")),
	    show_time(rate(cache, "lock.wait_ns")).text,
	    show_count(rate(cache, "early_evictions")).text);
}

static void draw_procedures(struct interval span, int lines)
{
	struct load loads[LOADS_MAX];
	size_t count = loads_by_procedure(span, loads);

	put(TABLES_LINE, 0, "%-15s %7s %6s %6s %6s", "PROCEDURE", "CALLS/s", "QUEUED", "IN FS",
	    "P99");
	for (int i = 0; i < lines && (size_t)i < count; i++) {
		const struct load *load = &loads[i];
		char name[32];

		snprintf(name, sizeof(name), "%s %s", load->program, load->procedure);
		put(TABLES_LINE + 1 + i, 0, "%-16.16s %6s %6s %6s %6s", name,
		    show_count(share_of(load->calls, span.seconds)).text,
		    show_time(load->queued_ns / load->calls).text,
		    show_time(load->filesystem_ns / load->calls).text,
		    show_time(load_percentile(load, 0.99)).text);
	}
}

/* Where an address does not fit, its end tells most. */
static void draw_clients(struct interval span, int lines)
{
	struct flow flows[FLOWS_MAX];
	size_t count = flows_in(span, "clients", flows);
	int left = PROCEDURES_WIDTH + 2;
	int width = COLS - left - 16 < 39 ? COLS - left - 16 : 39;

	put(TABLES_LINE, left, "%-*s %7s %7s", width, "CLIENT", "CALLS/s", "BYTES/s");
	for (int i = 0; i < lines && (size_t)i < count; i++) {
		const struct flow *flow = &flows[i];
		int surplus = (int)strlen(flow->name) - width;

		put(TABLES_LINE + 1 + i, left, "%-*s %7s %7s", width,
		    flow->name + (surplus > 0 ? surplus : 0),
		    show_count(share_of(flow->calls, span.seconds)).text,
		    show_bytes(share_of(flow->received_bytes + flow->sent_bytes, span.seconds))
			    .text);
		if (surplus > 0)
			put(TABLES_LINE + 1 + i, left, "~");
	}
}

static double cell_growth(const struct view *view, size_t cell, size_t figure)
{
	bool comparable = json_array_size(view->heat_before) == json_array_size(view->heat_after);
	double before =
		json_number_value(json_array_get(json_array_get(view->heat_before, cell), figure));
	double after =
		json_number_value(json_array_get(json_array_get(view->heat_after, cell), figure));

	return comparable && after >= before ? after - before : 0;
}

static chtype heat_mark(double acquisitions, double waited_ns)
{
	int level = waited_ns <= 0
			    ? 0
			    : (int)fmax(1, fmin(HEAT_LEVELS - 1, floor(log10(waited_ns)) - 2));

	return acquisitions > 0 ? (chtype)heat_marks[level] | COLOR_PAIR(level + 1) : ' ';
}

/* In single mode every bucket has the one lock. */
static void draw_heat(const struct view *view, int top)
{
	struct interval cache = interval_in(view->span, "drc");
	bool single = strcmp(json_string_value(part_of(cache.after, "mode")), "single") == 0;
	size_t cells = json_array_size(view->heat_after);

	put(top, 0, "LOCK WAIT/s, %s buckets a cell",
	    show_count(share_of(figure_of(cache.after, "hash_size"), (double)cells)).text);
	put(top, COLS - 46, ". 0  : <10us  - + * by tens  # <100ms  @ more");
	highlight(top);
	for (size_t i = 0; i < cells && i < screen_heat_cells(); i++)
		mvaddch(top + 1 + (int)i / COLS, (int)i % COLS,
			single ? heat_mark(growth(cache, "lock.acquisitions"),
					   rate(cache, "lock.wait_ns"))
			       : heat_mark(cell_growth(view, i, 0),
					   share_of(cell_growth(view, i, 2), view->span.seconds)));
}

void screen_draw(const struct view *view)
{
	int heat_top = LINES - 3 - heat_lines();

	erase();
	if (COLS < LEAST_COLUMNS || LINES < LEAST_LINES) {
		put(0, 0, "Needs %dx%d; q quits.", LEAST_COLUMNS, LEAST_LINES);
		refresh();
		return;
	}
	draw_calls(view->span);
	draw_threads(view->span);
	draw_cache(view->span);
	draw_procedures(view->span, heat_top - TABLES_LINE - 2);
	draw_clients(view->span, heat_top - TABLES_LINE - 2);
	highlight(TABLES_LINE);
	draw_heat(view, heat_top);
	put(LINES - 2, 0, "%s", view->message);
	put(LINES - 1, 0,
	    "threads: t halve, T double, a auto   buckets: h, H, A   m mode   q quit");
	highlight(LINES - 1);
	refresh();
}
