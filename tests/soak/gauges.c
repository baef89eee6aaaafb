#include "tests/soak/gauges.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tests/soak/clients.h"
#include "tests/soak/operator.h"
#include "tests/soak/scoreboard.h"
#include "tests/support/wire/wire.h"

enum {
	KIB = 1024,
	PIPE_ENDS_MAX = 2 * 16, /* for long READs */
};

static const char *served;
static int files_at_start;
static int64_t peak_kib;

static int64_t status_kib(pid_t process, const char *field)
{
	FILE *status = fopen(keep_text("/proc/%d/status", process), "re");
	char line[256];
	int64_t kib = 0;

	require(status, "process %d has no status: %s", process, last_error());
	while (fgets(line, sizeof(line), status))
		if (strncmp(line, field, strlen(field)) == 0)
			kib = strtoll(line + strlen(field), NULL, 10);
	fclose(status);
	return kib;
}

static int64_t pipes(void)
{
	return daemon_open_files(&server, "pipe:");
}

/* Those of served files come and go with the work, and have their own check. */
static int64_t other_descriptors(void)
{
	int files;
	int all;

	do {
		files = daemon_open_files(&server, served);
		all = daemon_open_files(&server, "");
	} while (files != daemon_open_files(&server, served));
	return all - files - pipes();
}

static int64_t resident(void)
{
	return status_kib(server.pid, "RssAnon:");
}

#ifdef HAVE_JEMALLOC
/* The cache may still be filling. */
static int64_t heap(void)
{
	return (daemon_statistic(&server, "jemalloc.allocated_bytes") -
		daemon_statistic(&server, "drc.bytes")) /
	       KIB;
}
#endif

static int64_t own_memory(void)
{
	int64_t kib = status_kib(getpid(), "RssAnon:");

	for (int number = 0; number < CLIENTS; number++)
		kib += status_kib(clients_process(number), "RssAnon:");
	return kib;
}

static struct gauge {
	const char *name;
	int64_t (*read)(void);
	int64_t slack; /* more than it swings by itself */
	bool is_memory;
	int64_t readings[READINGS_MAX];
} gauges[] = {
	{ "descriptors of pipes", pipes, PIPE_ENDS_MAX, false, { 0 } },
	{ "descriptors of neither pipes nor served files", other_descriptors, 4, false, { 0 } },
#ifdef HAVE_JEMALLOC
	{ "KiB of heap outside the cache", heap, 2 * (int64_t)KIB, true, { 0 } },
#endif
	{ "KiB resident, without files", resident, 8 * (int64_t)KIB, true, { 0 } },
	{ "KiB resident in this test", own_memory, 32 * (int64_t)KIB, true, { 0 } },
};

static int readings;

void gauges_begin(const char *directory)
{
	served = directory;
	files_at_start = daemon_open_files(&server, served);
}

void gauges_expect_within_cap(void)
{
	require(!program_has_ended(server.pid), "the daemon ended by itself, with %d",
		program_wait(server.pid));

	int64_t kib = status_kib(server.pid, "VmHWM:");

	peak_kib = MAX(peak_kib, kib);
	require(peak_kib <= MEMORY_CAP_MIB * (int64_t)KIB, "the daemon has had %jd KiB",
		(intmax_t)peak_kib);
}

void gauges_read(void)
{
	require(readings < READINGS_MAX, "one reading too many");
	for (struct gauge *gauge = gauges; gauge < gauges + COUNT_OF(gauges); gauge++)
		gauge->readings[readings] = gauge->read();
	readings++;
}

static bool has_grown(const struct gauge *gauge)
{
	int64_t early = 0;
	int64_t late = INT64_MAX;

	for (int i = 0; i < readings / 3; i++) {
		early = MAX(early, gauge->readings[i]);
		late = MIN(late, gauge->readings[readings - 1 - i]);
	}
	return late > early + gauge->slack;
}

void gauges_expect_flat(void)
{
	const char *grown = NULL;

	say("%12jd KiB resident at the daemon's peak", (intmax_t)peak_kib);
	if (SANITIZED)
		say("memory is not compared, as the sanitizer holds on to what is freed");
	for (const struct gauge *gauge = gauges; gauge < gauges + COUNT_OF(gauges); gauge++) {
		const char *row = "";

		if (SANITIZED && gauge->is_memory)
			continue;
		for (int i = 0; i < readings; i++)
			row = keep_text("%s %jd", row, (intmax_t)gauge->readings[i]);
		say("%s:%s", gauge->name, row);
		if (has_grown(gauge))
			grown = gauge->name;
	}
	require(!grown, "this grew: %s", grown);
	wait_until(daemon_open_files(&server, served) <= files_at_start);
}
