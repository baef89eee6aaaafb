/* Noticing when the clock goes back, also between two runs, as on a machine with no battery. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_file.h"
#include "server/base/text.h"
#include "server/state/change_table.h"

#define CLOCK_FILE "nfs4-clock"

/* The two clocks are not read at the same moment, so a smaller step cannot be told from none. */
#define LEAST_STEP (50 * NS_PER_MS)

/* More than a filesystem's tick, and than any value is above its ctime. */
#define MARGIN (3 * NS_PER_SECOND)

enum {
	FILE_VERSION = 1
};

/* Threads that race here each add the step, which only moves the values further on. */
static void note_step(struct change_table *table, uint64_t from, uint64_t to)
{
	table->value_at_step = from + table->offset + MARGIN;
	if (from > table->latest_time)
		table->latest_time = from;
	table->offset += from - to + 2 * MARGIN;
}

bool change_clock_is_from_before_step(const struct change_table *table, uint64_t ctime,
				      uint64_t now)
{
	return ctime > now + LEAST_STEP && ctime <= table->latest_time + LEAST_STEP;
}

/* The real time is read last, so that a delay in between never looks like a step back. */
uint64_t change_clock_now(struct change_table *table)
{
	uint64_t known = table->clock_base;
	uint64_t monotonic = clock_read(CLOCK_MONOTONIC_COARSE);
	uint64_t real = clock_read(CLOCK_REALTIME_COARSE);
	int64_t step = (int64_t)(real - monotonic - known);

	if (llabs(step) < (int64_t)LEAST_STEP || clock_read(CLOCK_MONOTONIC_COARSE) != monotonic)
		return real;
	if (step < 0)
		note_step(table, real - (uint64_t)step, real);
	table->clock_base = real - monotonic;
	return real;
}

static bool read_body(char *body, uint64_t *offset, uint64_t *latest)
{
	const char *first = strsep(&body, "\n");
	const char *second = strsep(&body, "\n");

	return second && text_to_number(first, offset) && text_to_number(second, latest);
}

bool change_clock_load(struct change_table *table, const struct state_config *config)
{
	uint64_t offset = 0;
	uint64_t latest = 0;

	if (state_dir_has(config->state_dir, CLOCK_FILE)) {
		char *body =
			state_file_read_advising(config->state_dir, CLOCK_FILE, FILE_VERSION,
						 "remove it, and mount again on NFSv4 clients");
		bool sound = body && read_body(body, &offset, &latest);

		if (body && !sound)
			log_error("%s/" CLOCK_FILE " is not understood: remove it",
				  config->state_dir->path);
		free(body);
		if (!sound)
			return false;
	}

	uint64_t now = clock_read(CLOCK_REALTIME);

	table->clock_base = now - clock_read(CLOCK_MONOTONIC);
	table->offset = table->stored_offset = offset;
	if (latest > now)
		note_step(table, latest, now);
	table->started = now + table->offset;
	return true;
}

void change_clock_store(struct change_table *table, const struct state_config *config, bool closing)
{
	change_clock_now(table);

	uint64_t offset = table->offset;

	if (offset == table->stored_offset && !(closing && table->used))
		return;

	uint64_t now = clock_read(CLOCK_REALTIME);
	char *body = must_format("%" PRIu64 "\n%" PRIu64 "\n", offset,
				 now > table->latest_time ? now : table->latest_time);

	fsal_act_as_self(config->backend);
	if (state_file_write(config->state_dir, CLOCK_FILE, FILE_VERSION, body))
		table->stored_offset = offset;
	free(body);
}
