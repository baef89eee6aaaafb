/*
 * Clients verify their files through a bad network, reloads and retuning. For the first third of
 * the time the daemon is killed or restarted again and again. Then it lives, so that a leak can
 * build up. Another test only kills it, as often as it can. tools/soak sets $SOAK_SEED, and
 * $SOAK_SECONDS or $SOAK_KILLS to choose one of the two.
 */
#include <stdlib.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "tests/soak/clients.h"
#include "tests/soak/gauges.h"
#include "tests/soak/operator.h"
#include "tests/soak/scoreboard.h"
#include "tests/support/wire/chance.h"
#include "tests/support/wire/wire.h"

enum {
	SHORT_SECONDS = SANITIZED ? 2 : 5,
	SHORT_READINGS = SANITIZED ? 3 : 6,
	LONG_SECONDS = 60,
	TIME_TO_END_SECONDS = 120,
	PAUSE_MAX_US = 200 * 1000, /* between two acts of the operator */
	KILL_ODDS = 4,
	RESTART_ODDS = 8,
	FEW_KILLS = SANITIZED ? 8 : 40,
	KILLS_PER_REPORT = 100,
	CALLS_PER_LIFE_MAX = 200,
};

static unsigned setting(const char *name, unsigned usual)
{
	const char *text = getenv(name);

	return text ? (unsigned)strtoul(text, NULL, 10) : usual;
}

static unsigned seconds(void)
{
	return setting("SOAK_SECONDS", SHORT_SECONDS);
}

static unsigned kills(void)
{
	return setting("SOAK_KILLS", FEW_KILLS);
}

static void begin(bool with_cache, bool in_a_hurry)
{
	const char *directory = keep_text("%s", server.directory);
	unsigned seed = setting("SOAK_SEED", 1);

	server.directory[0] = '\0';
	chance_seed(seed * (CLIENTS + 1));
	scoreboard_open();
	operator_start(directory, with_cache, in_a_hurry);
	gauges_begin(directory);
	clients_start(directory, seed, in_a_hurry);
}

static void act(bool may_kill)
{
	const void *mark = keep_mark();

	usleep(chance_below(PAUSE_MAX_US));
	gauges_expect_within_cap();
	clients_expect_alive();
	if (may_kill && one_in(KILL_ODDS))
		operator_kill_and_restart();
	else if (may_kill && one_in(RESTART_ODDS))
		operator_restart_in_place();
	else if (one_in(3))
		operator_reload();
	else
		operator_retune();
	keep_release(mark);
}

static void act_until(uint64_t end, bool may_kill)
{
	while (!scoreboard_findings() && clock_now() < end)
		act(may_kill);
}

/* On a busy machine, a short run may need longer for that. */
static void act_until_every_fault_has_occurred(void)
{
	for (enum tally tally = CALLS; tally <= IN_FLIGHT_AT_KILL; tally++)
		while (!scoreboard_findings() && !scoreboard->tallies[tally])
			act(true);
}

static void take_reading(void)
{
	const void *mark = keep_mark();

	clients_rest();
	operator_reset();
	gauges_read();
	clients_resume();
	keep_release(mark);
}

static void finish(void)
{
	clients_finish();
	scoreboard_print();
	for (enum tally finding = RAN_TWICE; finding < TALLIES; finding++)
		require(!scoreboard->tallies[finding], "there were %s", tally_name(finding));
	gauges_expect_within_cap();
}

START_TEST(nothing_goes_wrong_and_nothing_grows)
{
	uint64_t third = seconds() * NS_PER_SECOND / 3;
	unsigned readings = seconds() < LONG_SECONDS ? SHORT_READINGS : READINGS_MAX;

	say("%u seconds, with seed %u", seconds(), setting("SOAK_SEED", 1));
	begin(true, false);
	act_until(clock_now() + third, true);
	act_until_every_fault_has_occurred();

	uint64_t last_start = clock_now();

	for (unsigned done = 1; done <= readings && !scoreboard_findings(); done++) {
		act_until(last_start + 2 * third / readings * done, false);
		take_reading();
		if (seconds() >= LONG_SECONDS)
			say("reading %u of %u, after %ju calls", done, readings,
			    (uintmax_t)scoreboard->tallies[CALLS]);
	}
	finish();
	gauges_expect_flat();
}
END_TEST

static void kill_at_work(void)
{
	const void *mark = keep_mark();
	uint64_t calls = scoreboard->tallies[CALLS] + CLIENTS + chance_below(CALLS_PER_LIFE_MAX);

	wait_until(scoreboard->tallies[CALLS] >= calls || scoreboard_findings());
	gauges_expect_within_cap();
	clients_expect_alive();
	if (one_in(RESTART_ODDS)) {
		operator_restart_in_place();
	} else {
		operator_kill_and_restart();
		if (scoreboard->tallies[KILLS] % KILLS_PER_REPORT == 0)
			say("%ju kills, after %ju calls", (uintmax_t)scoreboard->tallies[KILLS],
			    (uintmax_t)scoreboard->tallies[CALLS]);
	}
	keep_release(mark);
}

/* On an async export, a kill most often comes between a system call and its saved reply. */
START_TEST(nothing_runs_twice_and_no_state_is_lost_through_kill_after_kill)
{
	say("%u kills, with seed %u", kills(), setting("SOAK_SEED", 1));
	begin(true, true);
	while (!scoreboard_findings() && scoreboard->tallies[KILLS] < kills())
		kill_at_work();
	finish();
}
END_TEST

START_TEST(without_the_cache_it_finds_calls_that_ran_twice)
{
	say("with --drc off, these findings are due:");
	begin(false, false);
	wait_until(scoreboard->tallies[RAN_TWICE] > 0);
	clients_finish();
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("soak", &tests);

	tcase_set_timeout(tests, seconds() + kills() + TIME_TO_END_SECONDS);
	tcase_add_unchecked_fixture(tests, operator_make_cgroup, operator_remove_cgroup);
	tcase_add_test(tests, without_the_cache_it_finds_calls_that_ran_twice);
	if (!getenv("SOAK_KILLS"))
		tcase_add_test(tests, nothing_goes_wrong_and_nothing_grows);
	if (!getenv("SOAK_SECONDS"))
		tcase_add_test(tests,
			       nothing_runs_twice_and_no_state_is_lost_through_kill_after_kill);
	return suite;
}
