/* The bar charts of `top`: recent throughput and latency, with a mark below each change. */
#include <curses.h>
#include <math.h>
#include <string.h>

#include "tools/ctl/draw.h"
#include "tools/ctl/show.h"

enum {
	SCALE_WIDTH = 8, /* for the value of a full bar, and the axis */
	GAP = 2,
};

struct chart {
	const char *title;
	double (*value_of)(const struct sample *sample);
	struct shown (*show)(double value);
	int left;
};

/* Each line of a bar has two steps. Any value above 0 gets at least one. */
static void draw_bar(int bottom, int column, double share, int lines)
{
	int steps = share > 0 ? (int)fmax(1, round(2 * lines * share)) : 0;

	for (int line = 0; 2 * line < steps; line++)
		mvaddch(bottom - line, column, 2 * line + 1 < steps ? '#' : '.');
}

/* The newest sample is on the right. */
static void draw_chart(const struct history *history, struct chart chart, int top, int lines)
{
	size_t room = (size_t)(COLS / 2 - SCALE_WIDTH - GAP);
	size_t count = history->count < room ? history->count : room;
	int right = chart.left + SCALE_WIDTH + (int)room - 1;
	double highest = 0;
	double seconds = 0;

	for (size_t i = 0; i < count; i++) {
		highest = fmax(highest, chart.value_of(&history->samples[i]));
		seconds += history->samples[i].seconds;
	}
	draw_text(top, chart.left, "%s, over the last %.0f s", chart.title, ceil(seconds));
	for (int line = 1; line <= lines; line++)
		draw_text(top + line, chart.left, "%*s |", SCALE_WIDTH - 2,
			  line == 1       ? chart.show(highest).text
			  : line == lines ? "0"
					  : "");
	for (size_t i = 0; i < count; i++) {
		const struct sample *sample = &history->samples[i];

		draw_bar(top + lines, right - (int)i, share_of(chart.value_of(sample), highest),
			 lines);
		if (sample->follows_change)
			mvaddch(top + lines + 1, right - (int)i, '^');
	}
}

static struct shown rate_of(const struct sample *sample)
{
	return sample->seconds > 0 ? show_count(round(sample_rate(sample))) : (struct shown){ "?" };
}

static struct shown latency_of(const struct sample *sample)
{
	return sample->calls > 0 ? show_time(sample_latency(sample)) : (struct shown){ "?" };
}

/* The figures always fit: a change of several settings is cut short for them. */
static void draw_last_change(const struct history *history, int line)
{
	char figures[96];
	int room = COLS - (int)strlen("^ ") -
		   snprintf(figures, sizeof(figures), ": calls/s %s -> %s, latency %s -> %s",
			    rate_of(&history->before).text, rate_of(&history->after).text,
			    latency_of(&history->before).text, latency_of(&history->after).text);
	bool fits = (int)strlen(history->change) <= room;

	if (history->change[0])
		draw_text(line, 0, "^ %.*s%s%s", fits ? room : room - 3, history->change,
			  fits ? "" : "...", figures);
	else
		draw_text(line, 0, "A ^ will mark each change of a setting, with its effect here.");
}

void draw_history(const struct view *view, int top, int lines)
{
	draw_chart(view->history, (struct chart){ "CALLS A SECOND", sample_rate, show_count, 0 },
		   top, lines);
	draw_chart(view->history,
		   (struct chart){ "MEAN LATENCY", sample_latency, show_time, COLS / 2 }, top,
		   lines);
	draw_highlight(top);
	if (view->error[0])
		draw_text(top + lines + 2, 0, "%s", view->error);
	else
		draw_last_change(view->history, top + lines + 2);
}
