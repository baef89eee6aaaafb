#include "tests/soak/operator.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/soak/clients.h"
#include "tests/soak/scoreboard.h"
#include "tests/support/wire/chance.h"
#include "tests/support/wire/wire.h"
#include "tools/bench/testbed/cgroup.h"

#define EXPORTS "/run/exports"
#define SPARE_DIRECTORY "/run/spare"

enum {
	PORT = 2049 /* below those that clients get, one of which could take it during a restart */
};

/* The first value is the usual one. Every cap holds a client's last hundred replies. */
static const struct knob {
	const char *name;
	const char *values[5];
} knobs[] = {
	{ "threads", { "4", "1", "2", "32", "auto" } },
	{ "drc-hash-size", { "auto", "1", "61", "4096", "65536" } },
	{ "drc-max-bytes", { "1M", "768K", "2M", "4M", "32M" } },
	{ "drc-scope", { "changes", "all", "changes", "all", "changes" } },
	{ "drc", { "sharded", "single", "sharded", "single", "sharded" } },
};

static char *cgroup;
static const char *served;
static bool cache_is_on;

void operator_make_cgroup(void)
{
	cgroup = cgroup_new((uint64_t)MEMORY_CAP_MIB * MIB);
	if (cgroup)
		say("a control group holds the daemon to %d MiB", MEMORY_CAP_MIB);
	else
		say("no control group can be made (%s), so only the daemon's peak of resident "
		    "memory is held to %d MiB",
		    last_error(), MEMORY_CAP_MIB);
}

void operator_remove_cgroup(void)
{
	if (cgroup)
		rmdir(cgroup);
	free(cgroup);
}

/* By a rename, as the daemon may still be answering the last SIGHUP. */
static void write_exports(bool async, bool with_spare)
{
	local_file(EXPORTS ".new",
		   keep_text("%s%s 127.0.0.0/8(rw,no_root_squash,insecure,%s)\n",
			     with_spare ? SPARE_DIRECTORY " 127.0.0.1(ro)\n" : "", served,
			     async ? "async" : "sync"),
		   0644);
	must(rename(EXPORTS ".new", EXPORTS));
}

static void start(void)
{
	const char *program = program_built("shardnfsd");
	const char *const *confined =
		WORDS("sh", "-c", "echo $$ >\"$0/cgroup.procs\" && exec \"$@\"", cgroup, program);

	server.program = cgroup ? confined : NULL;
	daemon_start(&server, WORDS("--exports", EXPORTS, "--drc", cache_is_on ? "sharded" : "off",
				    "--drc-max-bytes", one_in(2) ? "1M" : "32M"));
	server.program = NULL;
}

void operator_start(const char *directory, bool with_cache, bool async)
{
	served = directory;
	cache_is_on = with_cache;
	server.port = PORT;
	local_directory(SPARE_DIRECTORY, 0755);
	write_exports(async, false);
	start();
}

static void control(const char *const *words)
{
	struct outcome outcome = daemon_control(&server, words);

	require(outcome.status == 0, "%s failed: %.1000s", words[0], outcome.errors);
}

void operator_reload(void)
{
	write_exports(one_in(2), one_in(2));
	if (one_in(2))
		control(WORDS("reload"));
	else
		must(kill(server.pid, SIGHUP));
	scoreboard->tallies[RELOADS]++;
}

void operator_retune(void)
{
	const struct knob *knob = &knobs[chance_below(COUNT_OF(knobs) - !cache_is_on)];

	control(WORDS("set", knob->name, one_of(knob->values)));
	scoreboard->tallies[RETUNINGS]++;
}

static int64_t recovery(const char *name)
{
	return daemon_statistic(&server, keep_text("recovery.%s", name));
}

/* Each client has its files to itself, so nothing can have got in the way. */
static void end_outage(void)
{
	scoreboard->outages_ended++;
	scoreboard->tallies[FINISHED_CALLS] += (uint64_t)recovery("finished_calls");
	scoreboard->tallies[UNSTARTED_CALLS] += (uint64_t)recovery("unstarted_calls");
	require(!recovery("conflicts"), "the daemon has found a conflict where there is none");
	require(!recovery("lost_locks"), "the daemon has lost a lock");
}

void operator_restart_in_place(void)
{
	scoreboard->outages_begun++;
	daemon_restart(&server);
	scoreboard->tallies[RESTARTS]++;
	end_outage();
}

void operator_kill_and_restart(void)
{
	scoreboard->outages_begun++;
	daemon_kill(&server);
	scoreboard->tallies[KILLS]++;
	start();
	end_outage();
}

void operator_reset(void)
{
	write_exports(false, false);
	control(WORDS("reload"));
	for (int i = 0; i < COUNT_OF(knobs) - !cache_is_on; i++)
		control(WORDS("set", knobs[i].name, knobs[i].values[0]));
}
