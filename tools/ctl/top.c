/* `top`: asking again and again, and turning keys into settings. */
#include <curses.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "drc/drc.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "tools/ctl/ask.h"
#include "tools/ctl/commands.h"
#include "tools/ctl/screen.h"

enum {
	THREADS_MAX = 1024,
};

/* After a change, so that its effect shows at once and is not blurred by what came before. */
#define GLANCE_SECONDS 0.3

struct top {
	const char *state_dir;
	double period;
	json_t *baseline; /* the answer from which the next view will count */
	json_t *shown[2]; /* the two answers of the present view */
	uint64_t next_view;
	char message[256];
};

static json_t *ask_for_heat(const struct top *top)
{
	char cells[16];

	snprintf(cells, sizeof(cells), "%u", screen_heat_cells());
	return ask_quietly(top->state_dir, (const char *[]){ "heat", cells }, 2);
}

static void begin_afresh(struct top *top)
{
	json_decref(top->baseline);
	top->baseline = ask_for_heat(top);
	top->next_view = clock_now() + (uint64_t)(fmin(top->period, GLANCE_SECONDS) * 1e9);
}

/* False if the daemon has gone. */
static bool advance(struct top *top)
{
	json_t *answer = ask_for_heat(top);

	if (!part_of(answer, "stats")) {
		json_decref(answer);
		return false;
	}
	json_decref(top->shown[0]);
	json_decref(top->shown[1]);
	top->shown[0] = top->baseline;
	top->shown[1] = json_incref(answer);
	top->baseline = answer;
	top->next_view = clock_now() + (uint64_t)(top->period * 1e9);
	return true;
}

static void draw(const struct top *top)
{
	json_t *const *shown = top->shown;

	if (shown[1])
		screen_draw(&(struct view){
			interval_between(part_of(shown[0], "stats"), part_of(shown[1], "stats")),
			part_of(shown[0], "heat"), part_of(shown[1], "heat"), top->message });
}

static void set(struct top *top, const char *name, const char *value)
{
	json_t *answer = ask_quietly(top->state_dir, (const char *[]){ "set", name, value }, 3);
	const char *error = answer ? json_string_value(part_of(answer, "error")) : "no answer";

	if (error)
		snprintf(top->message, sizeof(top->message), "%.*s", (int)strcspn(error, "\n"),
			 error);
	else
		snprintf(top->message, sizeof(top->message), "%s is now %s", name, value);
	json_decref(answer);
	begin_afresh(top);
}

static void scale(struct top *top, const char *name, double wanted, double most)
{
	char value[16];

	snprintf(value, sizeof(value), "%.0f", fmax(1, fmin(most, floor(wanted))));
	set(top, name, value);
}

/* No key turns the cache off, which would drop its replies. */
static void obey(struct top *top, int key)
{
	json_t *stats = part_of(top->baseline, "stats");
	const char *mode = json_string_value(part_of(stats, "drc.mode"));
	double threads = figure_of(stats, figure_of(stats, "threads.auto") > 0 ? "threads.count"
									       : "threads.most");
	double factor = key == 'T' || key == 'H' ? 2 : 0.5;

	if (key == 't' || key == 'T')
		scale(top, "threads", factor * threads, THREADS_MAX);
	else if (key == 'h' || key == 'H')
		scale(top, "drc-hash-size", factor * figure_of(stats, "drc.hash_size"),
		      DRC_HASH_SIZE_MAX);
	else if (key == 'a' || key == 'A')
		set(top, key == 'a' ? "threads" : "drc-hash-size", "auto");
	else if (key == 'm' && mode)
		set(top, "drc", strcmp(mode, "sharded") == 0 ? "single" : "sharded");
	else if (key == KEY_RESIZE)
		begin_afresh(top);
}

/* False if the daemon or the terminal has gone. */
static bool watch(struct top *top)
{
	begin_afresh(top);
	for (;;) {
		if (clock_now() >= top->next_view && !advance(top))
			return false;
		draw(top);

		uint64_t now = clock_now();

		timeout(now < top->next_view ? (int)((top->next_view - now) / NS_PER_MS) + 1 : 0);

		int key = getch();

		if (key == 'q' || !isatty(STDIN_FILENO))
			return key == 'q';
		obey(top, key);
	}
}

static bool daemon_answers(const char *state_dir)
{
	json_t *stats = ask_for_stats(state_dir);
	bool answers = stats != NULL;

	json_decref(stats);
	return answers;
}

/* NULL if there is no terminal, or it cannot move its cursor. */
static SCREEN *take_terminal(void)
{
	SCREEN *screen =
		isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) ? newterm(NULL, stdout, stdin) : NULL;

	if (!screen || tigetstr("cup"))
		return screen;
	endwin();
	delscreen(screen);
	return NULL;
}

int run_top(const struct invocation *invocation)
{
	struct top top = { .state_dir = invocation->state_dir, .period = 1 };

	if (!read_seconds(invocation, 1, &top.period))
		return EXIT_MISUSED;
	if (!daemon_answers(top.state_dir))
		return EXIT_FAILURE;

	SCREEN *screen = take_terminal();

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
	json_decref(top.shown[0]);
	json_decref(top.shown[1]);
	/* Now that the screen is back, this says why. */
	if (!quit && daemon_answers(top.state_dir))
		log_error("lost the daemon or the terminal for a moment: start top again");
	return quit ? EXIT_SUCCESS : EXIT_FAILURE;
}
