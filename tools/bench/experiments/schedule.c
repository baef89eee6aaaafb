#include "tools/bench/experiments/schedule.h"

#include <stdlib.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "tools/bench/experiments/estimate.h"
#include "tools/bench/experiments/resume.h"

#define LINE_EVERY (15 * NS_PER_SECOND) /* between progress lines, without a terminal */

/* `behind` and `ahead` are estimated seconds. The time really taken so far corrects `ahead`. */
struct progress {
	uint64_t start;
	uint64_t next_line;
	double behind;
	double ahead;
};

static void show_progress(struct progress *progress, size_t done, size_t all)
{
	uint64_t now = clock_now();
	double left = progress->ahead * ((double)(now - progress->start) / 1e9 + 1) /
		      (progress->behind + 1);

	if (isatty(STDERR_FILENO)) {
		fprintf(stderr, "\r%zu of %zu, about %s left\033[K", done + 1, all,
			estimate_show_duration(left).text);
	} else if (now >= progress->next_line) {
		log_info("%zu of %zu, about %s left", done + 1, all,
			 estimate_show_duration(left).text);
		progress->next_line = now + LINE_EVERY;
	}
}

void schedule_run(struct matrix *matrix, struct testbed *testbed, const struct schedule *schedule)
{
	size_t all = matrix->count * matrix->runs;
	struct resume resume = { 0 };

	matrix->results = must_calloc(all, sizeof(*matrix->results));
	for (size_t i = 0; i < all; i++)
		matrix->results[i] = result_empty();

	size_t done =
		schedule->is_long ? resume_read(&resume, matrix, testbed, schedule->fresh) : 0;
	double *seconds = estimate_trials(matrix, done, testbed, schedule);
	struct progress progress = { clock_now(), .next_line = clock_now() + LINE_EVERY };

	for (size_t i = done; i < all; i++)
		progress.ahead += seconds[i % matrix->count];
	for (size_t before = done; done < all; done++) {
		struct result *result = matrix_nth_result(matrix, done);
		double passed = (double)(clock_now() - progress.start) / 1e9;

		if (schedule->time_limit > 0 && done > before && done % matrix->count == 0 &&
		    passed * (double)(done - before + matrix->count) / (double)(done - before) >
			    schedule->time_limit)
			break;
		show_progress(&progress, done, all);
		*result = testbed_measure(testbed, &matrix->trials[done % matrix->count]);
		resume_save(&resume, result);
		progress.behind += seconds[done % matrix->count];
		progress.ahead -= seconds[done % matrix->count];
	}
	if (isatty(STDERR_FILENO))
		fputs("\r\033[K", stderr);
	resume_end(&resume);
	free(seconds);
}
