/* The change attribute, on a simulated machine with more changing files than are remembered. */
#include <inttypes.h>
#include <string.h>

#include "fsal/backend.h"
#include "server/base/clock.h"
#include "server/state/change_table.h"
#include "tests/support/unit/common.h"

enum {
	FILES = 4 * CHANGE_SETS * CHANGE_WAYS,
	BUSY_FILES = 16,
	STEPS = 300000,
	STEPS_BETWEEN_UPSETS = 40000,
};

static const uint64_t ticks[] = { 1, 4 * NS_PER_MS, NS_PER_SECOND };

static uint64_t real_time = 1700000000 * NS_PER_SECOND + 1;
static uint64_t uptime = NS_PER_SECOND;
static bool is_simulated;

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	if (!is_simulated)
		return __real_clock_gettime(clock, time);
	*time = timespec_of(clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ? real_time
										      : uptime);
	return 0;
}

static void pass(uint64_t ns)
{
	real_time += ns;
	uptime += ns;
}

static struct fsal_inode inode_of(const struct fsal_volume *volume, const struct fsal_id *id)
{
	struct fsal_inode inode = { .filesystem = 1 };

	(void)volume;
	memcpy(&inode.number, id->bytes, sizeof(inode.number));
	return inode;
}

static void act_as_self(struct fsal_backend *backend)
{
	(void)backend;
}

static const struct fsal_operations operations = { .act_as_self = act_as_self,
						   .inode_of = inode_of };
static struct fsal_backend backend = { .operations = &operations };
static struct fsal_volume volume = { .backend = &backend };
static struct state_dir directory;
static struct state *state;

static struct simulated {
	struct fsal_file file;
	uint64_t last_value;
} files[FILES];

static void start(void)
{
	state = state_new(
		&(struct state_config){ &directory, &backend, "boot", .leases.seconds = 1 });
	ck_assert_ptr_nonnull(state);
}

/* The offset keeps finer ticks off the whole seconds, as on a real machine. */
static struct timespec stamp(uint64_t tick)
{
	uint64_t offset = tick > 1 && tick < NS_PER_SECOND;

	return timespec_of((real_time - offset) / tick * tick + offset);
}

static void change(struct simulated *simulated, uint64_t tick)
{
	struct fsal_attr before = simulated->file.attr;
	struct state_change running = state_begin_change(state, &before);

	simulated->file.attr.ctime = simulated->file.attr.mtime = stamp(tick);
	state_note_change(state, &running, &simulated->file, &before);
	state_end_change(&running);
}

static void expect_value(struct simulated *simulated, bool has_changed, unsigned step)
{
	struct fsal_inode inode = inode_of(&volume, &simulated->file.id);
	uint64_t value = 0;

	while (!state_read_change(state, &inode, &simulated->file.attr, &value))
		continue;
	if (value < simulated->last_value + has_changed)
		ck_abort_msg("step %u: the value has moved by %" PRId64, step,
			     (int64_t)(value - simulated->last_value));
	simulated->last_value = value;
}

/* In turn: a restart, a step back, and a step back while the daemon is down. */
static void upset(unsigned number, uint64_t *seed)
{
	if (number % 3 != 1)
		state_free(state);
	pass(NS_PER_MS);
	if (number % 3)
		real_time -= (100 + random_below(seed, 20000)) * NS_PER_MS;
	if (number % 3 != 1)
		start();
}

START_TEST(it_rises_with_every_change_and_never_goes_back)
{
	uint64_t seed = (uint64_t)_i + 1;

	capture_log();
	enter_scratch_directory();
	ck_assert(state_dir_open(&directory, "state"));
	is_simulated = true;
	for (uint64_t i = 0; i < FILES; i++) {
		files[i].file =
			(struct fsal_file){ &volume,
					    .attr = { .fileid = i, .ctime = stamp(ticks[_i]) } };
		memcpy(files[i].file.id.bytes, &i, sizeof(i));
	}
	start();
	for (unsigned step = 1; step <= STEPS; step++) {
		struct simulated *simulated =
			&files[random_below(&seed, step % 4 ? FILES : BUSY_FILES)];
		bool changes = random_below(&seed, 2);

		pass(NS_PER_US + random_below(&seed, 20 * NS_PER_US));
		if (changes)
			change(simulated, ticks[_i]);
		expect_value(simulated, changes, step);
		if (step % STEPS_BETWEEN_UPSETS == 0)
			upset(step / STEPS_BETWEEN_UPSETS, &seed);
	}
	state_free(state);
	is_simulated = false;
	state_dir_close(&directory);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("changes");

	add_for_each(test_case(suite, "changes"), it_rises_with_every_change_and_never_goes_back,
		     ticks);
	return suite;
}
