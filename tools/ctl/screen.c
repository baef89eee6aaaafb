#include "tools/ctl/screen.h"

#include <curses.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/ctl/disks.h"
#include "tools/ctl/draw.h"
#include "tools/ctl/load.h"
#include "tools/ctl/nfs4.h"
#include "tools/ctl/show.h"
#include "tools/ctl/traffic.h"

enum {
	COLUMNS_MIN = 80,
	LINES_MIN = 20,
	HISTORY_LINE = 6,
	PROCEDURES_WIDTH = 45,
	CHART_LINES_MAX = 12,
	LINES_FOR_ALL_TABLES = 10,
};

void screen_open(void)
{
	cbreak();
	noecho();
	keypad(stdscr, true);
	curs_set(0);
	draw_heat_init();
}

/* The height of the history's bars, and of the heat map. */
static int chart_lines(void)
{
	int lines = LINES / 8;

	return lines < 1 ? 1 : lines < CHART_LINES_MAX ? lines : CHART_LINES_MAX;
}

unsigned screen_heat_cells(void)
{
	return (unsigned)(chart_lines() * COLS);
}

static void draw_calls(struct interval interval)
{
	struct load load = load_total(interval);
	struct traffic traffic = traffic_total(interval);
	long up = (long)(snapshot_number(interval.after, "process.uptime_ns") / 1e9);

	draw_text(0, 0,
		  "shardnfsd  up %ld:%02ld:%02ld  cpu %.0f%% of %.0f processors  memory %s  "
		  "connections %.0f",
		  up / 3600, up / 60 % 60, up % 60, 100 * interval_processor_share(interval),
		  snapshot_number(interval.after, "process.processors"),
		  show_bytes(snapshot_number(interval.after, "process.resident_bytes")).text,
		  snapshot_number(interval.after, "tcp.connections"));
	draw_highlight(0);
	draw_text(1, 0, "calls   %s/s  errors %s/s  retries %s/s  in %s/s  out %s/s",
		  show_count(ratio_or_zero(load.calls, interval.seconds)).text,
		  show_count(ratio_or_zero(load.errors, interval.seconds)).text,
		  show_count(ratio_or_zero(traffic.retransmissions, interval.seconds)).text,
		  show_bytes(ratio_or_zero(traffic.received_bytes, interval.seconds)).text,
		  show_bytes(ratio_or_zero(traffic.sent_bytes, interval.seconds)).text);
	draw_text(2, 0, "latency %s queued, then %s in the filesystem (99%% within %s)",
		  show_time(ratio_or_zero(load.queued_ns, load.calls)).text,
		  show_time(ratio_or_zero(load.filesystem_ns, load.calls)).text,
		  show_time(load_percentile(&load, 0.99)).text);
}

static void draw_threads(struct interval interval)
{
	static const char bar[] = "||||||||||";
	double count = snapshot_number(interval.after, "threads.count");
	double busy = interval_busy_threads(interval);
	int width = (int)strlen(bar);

	draw_text(3, 0, "threads %.0f%s  [%-*.*s] %.1f busy  all busy %.0f%%  calls waiting %s",
		  count, snapshot_number(interval.after, "threads.auto") > 0 ? " (auto)" : "",
		  width, (int)lround(width * share_of(busy, count)), bar, busy,
		  100 * interval_all_busy_share(interval),
		  show_count(round(interval_rate(interval, "threads.queue_wait_ns") / 1e9)).text);
}

static void draw_cache(struct interval interval)
{
	struct interval cache = interval_in(interval, "drc");

	draw_text(4, 0, "cache   %s  %.0f buckets  %s entries  %s of %s  longest chain %s",
		  json_string_value(snapshot_find(cache.after, "mode")),
		  snapshot_number(cache.after, "hash_size"),
		  show_count(snapshot_number(cache.after, "entries")).text,
		  show_bytes(snapshot_number(cache.after, "bytes")).text,
		  show_bytes(snapshot_number(cache.after, "max_bytes")).text,
		  show_count(snapshot_number(cache.after, "longest_chain")).text);
	draw_text(5, 0, "locks   %s/s  contended %.2f%%  waited %s/s  early evictions %s/s",
		  show_count(interval_rate(cache, "lock.acquisitions")).text,
		  100 * interval_contended_share(interval),
		  show_time(interval_rate(cache, "lock.wait_ns")).text,
		  show_count(interval_rate(cache, "early_evictions")).text);
}

/* Takes up to `lines` while there is a client of version 4, and returns how many it has taken. */
static int draw_nfs4(struct interval interval, int top, int lines)
{
	struct interval sessions = nfs4_lock_of(interval, "session_tables");
	struct interval state = nfs4_lock_of(interval, "state_tables");

	if (nfs4_used(interval.after, "clients") <= 0)
		return 0;
	draw_text(top, 0, "nfs4    clients %s  sessions %s  opens %s  delegations %s",
		  show_count(nfs4_used(interval.after, "clients")).text,
		  show_count(nfs4_used(interval.after, "sessions")).text,
		  show_count(nfs4_used(interval.after, "opens")).text,
		  show_count(nfs4_used(interval.after, "delegations")).text);
	if (lines < 2)
		return 1;
	draw_text(top + 1, 0, "tables  contended: session %.2f%%, state %.2f%%  waited: %s/s, %s/s",
		  100 * nfs4_contended_share(sessions), 100 * nfs4_contended_share(state),
		  show_time(interval_rate(sessions, "wait_ns")).text,
		  show_time(interval_rate(state, "wait_ns")).text);
	return 2;
}

static void draw_procedures(struct interval interval, int top, int lines)
{
	struct load loads[LOADS_MAX];
	size_t count = load_by_work(interval, loads);

	draw_text(top, 0, "%-15s %7s %6s %6s %6s", "PROCEDURE", "CALLS/s", "QUEUED", "IN FS",
		  "P99");
	for (int i = 0; i < lines && (size_t)i < count; i++) {
		const struct load *load = &loads[i];
		char name[32];

		snprintf(name, sizeof(name), "%s %s", load->program, load->procedure);
		draw_text(top + 1 + i, 0, "%-16.16s %6s %6s %6s %6s", name,
			  show_count(ratio_or_zero(load->calls, interval.seconds)).text,
			  load->is_operation ? "-" : show_time(load->queued_ns / load->calls).text,
			  show_time(load->filesystem_ns / load->calls).text,
			  show_time(load_percentile(load, 0.99)).text);
	}
}

/* An address that does not fit loses its start, because addresses differ most at the end. */
static void draw_clients(struct interval interval, int top, int lines)
{
	struct traffic rows[TRAFFIC_ROWS_MAX];
	size_t count = traffic_by_row(interval, "clients", rows);
	int left = PROCEDURES_WIDTH + 2;
	int width = COLS - left - 16 < 39 ? COLS - left - 16 : 39;

	draw_text(top, left, "%-*s %7s %7s", width, "CLIENT", "CALLS/s", "BYTES/s");
	for (int i = 0; i < lines && (size_t)i < count; i++) {
		const struct traffic *traffic = &rows[i];
		int surplus = (int)strlen(traffic->name) - width;

		draw_text(top + 1 + i, left, "%-*s %7s %7s", width,
			  traffic->name + (surplus > 0 ? surplus : 0),
			  show_count(ratio_or_zero(traffic->calls, interval.seconds)).text,
			  show_bytes(ratio_or_zero(traffic->received_bytes + traffic->sent_bytes,
						   interval.seconds))
				  .text);
		if (surplus > 0)
			draw_text(top + 1 + i, left, "~");
	}
}

/* Takes a line for each disk that keeps its clients waiting, and returns how many it has taken. */
static int draw_disks(json_t *snapshot, int top, int lines)
{
	const char *mount_point;
	json_t *disk;
	int used = 0;

	json_object_foreach (json_object_get(snapshot, "disks"), mount_point, disk) {
		char *trouble = used < lines ? disk_trouble(mount_point, disk) : NULL;

		if (trouble) {
			draw_text(top + used, 0, "DISK %s", trouble);
			draw_highlight(top + used++);
		}
		free(trouble);
	}
	return used;
}

/* In a low terminal the files get only the lines that the other two tables do not need. */
static int lines_for_files(const struct view *view, int lines)
{
	struct load loads[LOADS_MAX];
	struct traffic clients[TRAFFIC_ROWS_MAX];
	size_t procedure_count = load_by_work(view->interval, loads);
	size_t client_count = traffic_by_row(view->interval, "clients", clients);
	int spare =
		lines - 1 - (int)(procedure_count > client_count ? procedure_count : client_count);

	if (view->files_pane != FILES_IF_THERE_IS_ROOM)
		return view->files_pane == FILES_ALONE ? lines : 0;
	if (lines >= LINES_FOR_ALL_TABLES)
		return lines / 2;
	return spare >= 2 && json_array_size(json_object_get(view->busiest, "files")) ? spare : 0;
}

static void draw_tables(const struct view *view, int top, int lines)
{
	int for_files = lines_for_files(view, lines);

	if (for_files)
		draw_files(view, top + lines - for_files, for_files - 1);
	if (for_files == lines)
		return;
	draw_procedures(view->interval, top, lines - for_files - 1);
	draw_clients(view->interval, top, lines - for_files - 1);
	draw_highlight(top);
}

void screen_draw(const struct view *view)
{
	int tables_top = HISTORY_LINE + chart_lines() + 3;
	int heat_top = LINES - 4 - chart_lines();

	erase();
	if (COLS < COLUMNS_MIN || LINES < LINES_MIN) {
		draw_text(0, 0, "Needs %dx%d; q quits.", COLUMNS_MIN, LINES_MIN);
		refresh();
		return;
	}
	draw_calls(view->interval);
	draw_threads(view->interval);
	draw_cache(view->interval);

	/* The tables keep their heading and at least one row. */
	int nfs4_lines = draw_nfs4(view->interval, HISTORY_LINE, heat_top - tables_top - 2);

	draw_history(view, HISTORY_LINE + nfs4_lines, chart_lines());
	tables_top += nfs4_lines;
	tables_top += draw_disks(view->interval.after, tables_top, heat_top - tables_top - 1);
	draw_tables(view, tables_top, heat_top - tables_top);
	draw_heat(view, heat_top, chart_lines());
	draw_text(LINES - 2, 0,
		  "threads: t halve, T double, a auto     hash buckets: h halve, H double, A auto");
	draw_text(
		LINES - 1, 0,
		"cache: m switch between one lock and one for each bucket     f files     q quit");
	draw_highlight(LINES - 2);
	draw_highlight(LINES - 1);
	refresh();
}
