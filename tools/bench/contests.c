/* Comparisons through the whole server. */
#include <stdlib.h>

#include "server/base/memory.h"
#include "tools/bench/benchmarks.h"
#include "tools/bench/rounds.h"
#include "tools/bench/server.h"

/* The first is compared with the fastest of the others. */
static void contest(const char *title, struct server *servers, size_t count, const char *parent)
{
	struct figure figures[CONTENDERS_MAX];
	void *contenders[CONTENDERS_MAX] = { 0 };
	size_t best = 1;

	for (size_t i = 0; i < count; i++) {
		server_start(&servers[i], parent);
		contenders[i] = &servers[i];
	}
	run_rounds(server_measure, contenders, count, figures);
	printf("%s, %d connections with %d in flight on each\n", title, CONNECTIONS, IN_FLIGHT);
	for (size_t i = 0; i < count; i++) {
		print_figure(servers[i].name, &figures[i]);
		server_stop(&servers[i]);
		if (i && figures[i].median > figures[best].median)
			best = i;
	}
	print_ratio(servers[0].name, &figures[0], servers[best].name, &figures[best]);
}

/* The caller frees it. */
static char *built(const char *build, const char *name)
{
	char *path = must_format("%s/%s", build, name);
	char *real = realpath(path, NULL);

	if (!real)
		give_up(path);
	free(path);
	return real;
}

void bench_writes(const char *build, const char *parent)
{
	char *daemon = built(build, "shardnfsd");
	struct server servers[] = {
		{ "sharded", daemon, "sharded", "auto", .work = WRITES },
		{ "off", daemon, "off", "auto", .work = WRITES },
	};

	contest("8 KiB WRITEs", servers, COUNT_OF(servers), parent);
	free(daemon);
}

void bench_counters(const char *build, const char *parent)
{
	char *daemon = built(build, "shardnfsd");
	char *uncounted = built(build, "shardnfsd-uncounted");

	for (enum work work = WRITES; work <= GETATTRS; work++) {
		struct server servers[] = {
			{ "counted", daemon, "sharded", "auto", .work = work },
			{ "uncounted", uncounted, "sharded", "auto", .work = work },
		};

		contest(work == WRITES ? "8 KiB WRITEs" : "GETATTRs", servers, COUNT_OF(servers),
			parent);
	}
	free(uncounted);
	free(daemon);
}

void bench_threads(const char *build, const char *parent)
{
	static const char *const counts[] = { "auto", "1", "2", "4", "16", "64", "256" };
	char *daemon = built(build, "shardnfsd");
	char *slow_disk = built(build, "slow-disk.so");

	for (int slow = 0; slow <= 1; slow++) {
		struct server servers[COUNT_OF(counts)];

		for (size_t i = 0; i < COUNT_OF(counts); i++)
			servers[i] = (struct server){ counts[i],
						      daemon,
						      "sharded",
						      counts[i],
						      slow ? slow_disk : NULL,
						      .work = WRITES };
		contest(slow ? "By threads: 8 KiB WRITEs that each take 5 ms"
			     : "By threads: cached 8 KiB WRITEs",
			servers, COUNT_OF(servers), parent);
	}
	free(slow_disk);
	free(daemon);
}
