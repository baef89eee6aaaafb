#include "tools/figures/rows.h"

#define MANY "connections=4 in-flight=16 "

/* "4x16" means 4 connections with 16 calls in flight on each. */
const struct row rows[] = {
	{ "GETATTR 1x1", "workload=getattr in-flight=1", false },
	{ "GETATTR 4x16", MANY "workload=getattr", false },
	{ "LOOKUP 4x16", MANY "workload=lookup", false },
	{ "READ 8 KiB 1x1", "workload=reread in-flight=1", false },
	{ "READ 8 KiB 4x16", MANY "workload=random-read", false },
	{ "READ 1 MiB 1x4", "workload=reread size=1M in-flight=4", false },
	{ "WRITE 8 KiB unstable 4x16", MANY "workload=random-write", false },
	{ "WRITE 1 MiB unstable 1x4", "workload=rewrite size=1M in-flight=4", false },
	{ "WRITE 8 KiB FILE_SYNC 1x1", "workload=rewrite writes=stable in-flight=1", false },
	{ "WRITE 8 KiB FILE_SYNC 1x32", "workload=rewrite writes=stable in-flight=32", false },
	{ "CREATE and REMOVE 16x1, `async`", "workload=create-remove connections=16 in-flight=1",
	  true },
	{ "CREATE and REMOVE 16x1, `sync`", "workload=create-remove connections=16 in-flight=1",
	  false },
};

struct trial rows_trial(const char *settings)
{
	return figures_trial(settings, "files=shared file-size=64M");
}
