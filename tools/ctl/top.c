/* `top`: polls the daemon, and turns key presses into changes of settings. */
#include <curses.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "drc/drc.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/query.h"
#include "tools/ctl/screen.h"
#include "tools/ctl/watching.h"

enum {
	THREADS_MAX = 1024,
};

/* The first interval after a change is short, so that its effect shows at once. */
#define FIRST_INTERVAL_SECONDS 0.3

struct top {
	const char *state_dir;
	double period;
	json_t *baseline; /* the answer at which the next interval begins */
	json_t *shown[2]; /* the answers at both ends of the interval on the screen */
	uint64_t next_view;
	struct history history;
	char error[256]; /* why the last key had no effect, or empty */
	enum files_pane files_pane;
	struct watching watching;
	json_t *busiest; /* the last answer about files */
};

static void show_error(struct top *top, const char *error)
{
	snprintf(top->error, sizeof(top->error), "%.*s", (int)strcspn(error, "\n"), error);
}

static json_t *query_heat_map(const struct top *top)
{
	char cells[16];

	snprintf(cells, sizeof(cells), "%u", screen_heat_cells());
	return query_quietly(top->state_dir, (const char *[]){ "heat", cells }, 2);
}

/* The change may also have come from `set` or a reload. */
static bool has_changed(struct top *top, json_t *answer)
{
	return history_note_change(&top->history, snapshot_find(top->baseline, "settings"),
				   snapshot_find(answer, "settings"));
}

static void begin_short_interval(struct top *top, json_t *answer)
{
	json_decref(top->baseline);
	top->baseline = answer;
	top->next_view = clock_now() + (uint64_t)(fmin(top->period, FIRST_INTERVAL_SECONDS) * 1e9);
}

static void reset_baseline(struct top *top)
{
	json_t *answer = query_heat_map(top);

	has_changed(top, answer);
	begin_short_interval(top, answer);
}

static struct interval shown_interval(const struct top *top)
{
	return interval_between(snapshot_find(top->shown[0], "stats"),
				snapshot_find(top->shown[1], "stats"));
}

/* The daemon gathers files only while the pane is open, so this also begins and ends that. */
static void query_files(struct top *top)
{
	json_decref(top->busiest);
	top->busiest = watching_ask(&top->watching, top->files_pane == FILES_OFF ? 0 : top->period,
				    (const char *[]){ "100" }, 1, true);

	const char *error = json_string_value(json_object_get(top->busiest, "error"));

	if (error)
		show_error(top, error);
}

/* False if the daemon has gone. */
static bool advance(struct top *top)
{
	json_t *answer = query_heat_map(top);

	if (!snapshot_find(answer, "stats")) {
		json_decref(answer);
		return false;
	}
	/* An interval with a change in it belongs to neither side, so it is left out. */
	if (has_changed(top, answer)) {
		top->error[0] = '\0';
		begin_short_interval(top, answer);
		return true;
	}
	json_decref(top->shown[0]);
	json_decref(top->shown[1]);
	top->shown[0] = top->baseline;
	top->shown[1] = json_incref(answer);
	top->baseline = answer;
	top->next_view = clock_now() + (uint64_t)(top->period * 1e9);
	history_add(&top->history, shown_interval(top));
	if (top->files_pane != FILES_OFF)
		query_files(top);
	return true;
}

static void draw(const struct top *top)
{
	json_t *const *shown = top->shown;

	if (shown[1])
		screen_draw(&(struct view){ shown_interval(top), snapshot_find(shown[0], "heat"),
					    snapshot_find(shown[1], "heat"), &top->history,
					    top->error, snapshot_find(top->busiest, "json"),
					    top->files_pane });
}

static void set(struct top *top, const char *name, const char *value)
{
	json_t *answer = query_quietly(top->state_dir, (const char *[]){ "set", name, value }, 3);
	const char *error =
		answer ? json_string_value(snapshot_find(answer, "error")) : "no answer";

	show_error(top, error ? error : "");
	json_decref(answer);
	reset_baseline(top);
}

static void scale(struct top *top, const char *name, double wanted, double most)
{
	char value[16];

	snprintf(value, sizeof(value), "%.0f", fmax(1, fmin(most, floor(wanted))));
	set(top, name, value);
}

static void switch_files_pane(struct top *top)
{
	top->files_pane = (top->files_pane + 1) % FILES_PANES;
	if (top->files_pane != FILES_ALONE)
		query_files(top);
}

/* No key turns the cache off, which would drop its replies. */
static void handle_key(struct top *top, int key)
{
	json_t *stats = snapshot_find(top->baseline, "stats");
	const char *mode = json_string_value(snapshot_find(stats, "drc.mode"));
	double threads =
		snapshot_number(stats, snapshot_number(stats, "threads.auto") > 0 ? "threads.count"
										  : "threads.most");
	double factor = key == 'T' || key == 'H' ? 2 : 0.5;

	if (key == 't' || key == 'T')
		scale(top, "threads", factor * threads, THREADS_MAX);
	else if (key == 'h' || key == 'H')
		scale(top, "drc-hash-size", factor * snapshot_number(stats, "drc.hash_size"),
		      DRC_HASH_SIZE_MAX);
	else if (key == 'a' || key == 'A')
		set(top, key == 'a' ? "threads" : "drc-hash-size", "auto");
	else if (key == 'm' && mode)
		set(top, "drc", strcmp(mode, "sharded") == 0 ? "single" : "sharded");
	else if (key == 'f')
		switch_files_pane(top);
	else if (key == KEY_RESIZE)
		reset_baseline(top);
}

/* False if the daemon or the terminal has gone. */
static bool watch(struct top *top)
{
	query_files(top);
	reset_baseline(top);
	for (;;) {
		if (clock_now() >= top->next_view && !advance(top))
			return false;
		draw(top);

		uint64_t now = clock_now();

		timeout(now < top->next_view ? (int)((top->next_view - now) / NS_PER_MS) + 1 : 0);

		int key = getch();

		if (key == 'q' || !isatty(STDIN_FILENO))
			return key == 'q';
		handle_key(top, key);
	}
}

static bool daemon_answers(const char *state_dir)
{
	json_t *stats = query_stats_of_serving(state_dir);
	bool answers = stats != NULL;

	json_decref(stats);
	return answers;
}

/* NULL if there is no terminal, or it cannot move its cursor. */
static SCREEN *open_terminal(void)
{
	SCREEN *screen =
		isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) ? newterm(NULL, stdout, stdin) : NULL;

	if (!screen || tigetstr("cup"))
		return screen;
	endwin();
	delscreen(screen);
	return NULL;
}

int ctl_top(const struct invocation *invocation)
{
	struct top top = { .state_dir = invocation->state_dir,
			   .period = 1,
			   .watching = watching_new(invocation->state_dir, "files") };

	if (!invocation_seconds(invocation, 1, &top.period))
		return EXIT_USAGE;
	if (!daemon_answers(top.state_dir))
		return EXIT_FAILURE;

	setlocale(LC_CTYPE, "");

	SCREEN *screen = open_terminal();

	if (!screen) {
		log_error("top needs a terminal whose TERM is known and can draw: without one, use "
			  "`stats 1`");
		return EXIT_FAILURE;
	}
	screen_open();

	bool quit = watch(&top);

	endwin();
	delscreen(screen);
	json_decref(top.baseline);
	json_decref(top.busiest);
	json_decref(top.shown[0]);
	json_decref(top.shown[1]);
	/* With the terminal restored, one more query logs why the daemon is gone. */
	if (!quit && daemon_answers(top.state_dir))
		log_error("lost the daemon or the terminal for a moment: start top again");
	return quit ? EXIT_SUCCESS : EXIT_FAILURE;
}
