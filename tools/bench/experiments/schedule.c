#include "tools/bench/experiments/schedule.h"

#include <stdlib.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "tools/bench/experiments/estimate.h"
#include "tools/bench/experiments/resume.h"

#define LINE_EVERY (15 * NS_PER_SECOND) /* between progress lines, without a terminal */

enum {
	ROUNDS_MAX = 60
};

/* Decisions rest only on results and their times, so a resumed run repeats them exactly. */
struct rounds {
	struct matrix *matrix;
	struct testbed *testbed;
	const struct schedule *schedule;
	struct resume resume;
	double *seconds; /* for each trial: estimated, until it has run */
	bool *wanted;
	size_t done;
	double spent;
	double budget;
	uint64_t next_line;
};

static double seconds_left(const struct rounds *rounds)
{
	const struct matrix *matrix = rounds->matrix;
	double left = 0;

	for (size_t nth = rounds->done; nth < matrix->count * rounds->schedule->runs; nth++)
		left += rounds->seconds[matrix_nth_trial(matrix, nth)];
	return left;
}

static void show_progress(struct rounds *rounds)
{
	size_t all = rounds->matrix->count * rounds->schedule->runs;

	if (!isatty(STDERR_FILENO) && clock_now() < rounds->next_line)
		return;

	char *text =
		rounds->done < all
			? must_format("%zu of %zu, about %s left", rounds->done + 1, all,
				      estimate_show_duration(seconds_left(rounds)).text)
			: must_format(
				  "more runs where the result is uncertain, at most %s left",
				  estimate_show_duration(fmax(1, rounds->budget - rounds->spent))
					  .text);

	if (isatty(STDERR_FILENO))
		fprintf(stderr, "\r%s\033[K", text);
	else
		log_info("%s", text);
	rounds->next_line = clock_now() + LINE_EVERY;
	free(text);
}

static struct timed_result measure(struct rounds *rounds, size_t trial)
{
	uint64_t start = clock_now();
	struct timed_result timed;

	if (resume_next(&rounds->resume, &timed))
		return timed;
	show_progress(rounds);
	/* Neighbours may be a pair, which a pause should not separate. */
	if (rounds->schedule->other_work && rounds->done % 2 == 0)
		other_work_watch(rounds->schedule->other_work);
	timed.result = testbed_measure(rounds->testbed, &rounds->matrix->trials[trial]);
	timed.seconds = (double)(clock_now() - start) / 1e9;
	resume_save(&rounds->resume, &timed);
	return timed;
}

static void run_round(struct rounds *rounds)
{
	struct matrix *matrix = rounds->matrix;
	unsigned run = matrix->runs;

	matrix_add_round(matrix);
	for (size_t nth = run * matrix->count; nth < (run + 1) * matrix->count; nth++) {
		size_t trial = matrix_nth_trial(matrix, nth);

		if (!rounds->wanted[trial])
			continue;

		struct timed_result timed = measure(rounds, trial);

		*matrix_result(matrix, trial, run) = timed.result;
		rounds->seconds[trial] = timed.seconds;
		rounds->spent += timed.seconds;
		rounds->done++;
	}
}

/* Returns false if there is no next round. */
static bool plan_round(struct rounds *rounds)
{
	const struct schedule *schedule = rounds->schedule;
	const struct matrix *matrix = rounds->matrix;
	bool is_further = matrix->runs >= schedule->runs;
	double seconds = 0;

	for (size_t i = 0; i < matrix->count; i++)
		rounds->wanted[i] = !is_further;
	if (is_further && schedule->choose && matrix->runs < ROUNDS_MAX)
		schedule->choose(matrix, rounds->wanted, schedule->context);
	for (size_t i = 0; i < matrix->count; i++)
		seconds += rounds->wanted[i] ? rounds->seconds[i] : 0;
	if (matrix->runs == 1)
		rounds->budget = schedule_budget(schedule, rounds->spent);
	if (!matrix->runs || (!is_further && !schedule->budget_is_strict))
		return true;
	return seconds > 0 && rounds->spent + seconds <= rounds->budget;
}

void schedule_run(struct matrix *matrix, struct testbed *testbed, const struct schedule *schedule)
{
	struct rounds rounds = { matrix, testbed, schedule,
				 .wanted = must_calloc(matrix->count, sizeof(bool)) };
	size_t saved = schedule->is_long ? resume_read(&rounds.resume, matrix, schedule->runs,
						       testbed, schedule->fresh)
					 : 0;

	rounds.seconds = estimate_trials(matrix, saved, testbed, schedule);
	rounds.next_line = clock_now() + LINE_EVERY;
	while (plan_round(&rounds))
		run_round(&rounds);
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	resume_end(&rounds.resume);
	free(rounds.seconds);
	free(rounds.wanted);
}
