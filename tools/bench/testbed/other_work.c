#include "tools/bench/testbed/other_work.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "tools/ctl/interval.h"

#define PAUSE_SECONDS 0.1
#define PAUSE_EVERY (2 * NS_PER_SECOND)

/* The columns of a "cpuN" line in /proc/stat: see proc(5). */
enum column {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	COLUMNS,
};

static void add_line(struct processor_times *times, char *numbers)
{
	for (enum column column = USER; column < COLUMNS; column++) {
		double ticks = strtod(numbers, &numbers);

		times->total += ticks;
		if (column == STEAL)
			times->stolen += ticks;
		else if (column != IDLE && column != IOWAIT)
			times->busy += ticks;
	}
}

static struct processor_times read_times(void)
{
	FILE *file = fopen("/proc/stat", "re");
	struct processor_times times = { 0 };
	cpu_set_t allowed = { 0 };
	char line[256];

	if (!file)
		return times;
	sched_getaffinity(0, sizeof(allowed), &allowed);
	while (fgets(line, sizeof(line), file) && strncmp(line, "cpu", 3) == 0) {
		char *numbers;
		size_t processor = strtoul(line + 3, &numbers, 10);

		if (isdigit((unsigned char)line[3]) && CPU_ISSET(processor, &allowed))
			add_line(&times, numbers);
	}
	fclose(file);
	return times;
}

void other_work_watch(struct other_work *work)
{
	if (clock_now() < work->next_pause)
		return;

	struct processor_times before = read_times();

	if (!work->next_pause)
		work->first = before;
	interval_sleep(PAUSE_SECONDS);
	work->latest = read_times();
	work->in_pauses.total += work->latest.total - before.total;
	work->in_pauses.busy += work->latest.busy - before.busy;
	work->next_pause = clock_now() + PAUSE_EVERY;
}

/* Time is stolen only from a processor that has work, so that is counted over the whole run. */
double other_work_share(const struct other_work *work)
{
	double busy = share_of(work->in_pauses.busy, work->in_pauses.total);
	double stolen = share_of(work->latest.stolen - work->first.stolen,
				 work->latest.total - work->first.total);

	return share_of(busy + stolen, 1);
}
