/* Notices when the machine is busy with other work, which disturbs the measurements. */
#pragma once

#include <stdint.h>

/* In clock ticks, over the processors that this program may use. */
struct processor_times {
	double total;
	double busy;
	double stolen; /* by a hypervisor, for its other guests */
};

/* Initialize it to zeros. */
struct other_work {
	struct processor_times first;
	struct processor_times latest;
	struct processor_times in_pauses;
	uint64_t next_pause;
};

/* Call it between measurements. Now and then it pauses, to see what the processors do without us.
 */
void other_work_watch(struct other_work *work);

/* The share of the processors that other work has used. */
double other_work_share(const struct other_work *work);
