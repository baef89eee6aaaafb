/* The figures of the process itself. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef HAVE_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

#include "server/admin/stats.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/net/threads.h"

static uint64_t cpu_time(void)
{
	struct timespec used = { 0 };

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
}

static uint64_t resident_bytes(void)
{
	FILE *file = fopen("/proc/self/statm", "re");
	char line[128] = "";
	char *rest;

	if (!file)
		return 0;
	if (!fgets(line, sizeof(line), file))
		line[0] = '\0';
	fclose(file);
	strtoull(line, &rest, 10); /* the size comes first */
	return strtoull(rest, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* If opendir() fails, it is taken to mean that the limit has been reached. */
static uint64_t open_descriptors(unsigned limit)
{
	DIR *directory = opendir("/proc/self/fd");
	uint64_t count = 0;

	if (!directory)
		return limit;
	for (const struct dirent *entry; (entry = readdir(directory));)
		count += entry->d_name[0] != '.';
	closedir(directory);
	return count - 1;
}

/* Sanitizer builds have no jemalloc, because they use their own allocator. */
static void put_allocator(const struct section *top)
{
#ifdef HAVE_JEMALLOC
	static const struct {
		const char *name;
		const char *key;
		const char *help;
	} figures[] = {
		{ "stats.allocated", "allocated_bytes", "Memory that the daemon has asked for." },
		{ "stats.active", "active_bytes", "The pages that hold it." },
		{ "stats.metadata", "metadata_bytes", "The allocator's own records." },
		{ "stats.resident", "resident_bytes", "The most that all of it keeps in memory." },
		{ "stats.mapped", "mapped_bytes", "Address space in use." },
		{ "stats.retained", "retained_bytes", "Address space kept for later." },
	};
	struct section group = report_group(top, "jemalloc");
	uint64_t epoch = 1;

	mallctl("epoch", NULL, NULL, &epoch, sizeof(epoch));
	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		size_t bytes;

		if (mallctl(figures[i].name, &bytes, &(size_t){ sizeof(bytes) }, NULL, 0) == 0)
			report_gauge(&group, figures[i].key, bytes, figures[i].help);
	}
#else
	(void)top;
#endif
}

void stats_process_put(const struct section *top, const struct daemon *daemon, uint64_t now)
{
	struct section descriptors = report_group(top, "descriptors");
	struct section process = report_group(top, "process");

	report_gauge(&descriptors, "open", open_descriptors(daemon->open_files),
		     "Descriptors of every kind.");
	report_gauge(&descriptors, "limit", daemon->open_files, "The limit on them.");
	report_counter(&process, "uptime_ns", now - daemon->started, "Time since the start.");
	report_counter(&process, "cpu_ns", cpu_time(), "Processor time used.");
	report_gauge(&process, "processors", threads_processor_count(),
		     "Processors that the daemon may use.");
	report_gauge(&process, "resident_bytes", resident_bytes(),
		     "Memory in use, with mapped files.");
	put_allocator(top);
}
