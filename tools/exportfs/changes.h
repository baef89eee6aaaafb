/* Exporting and unexporting. Each reports its mistakes, goes on, and then returns false. */
#pragma once

#include "tools/exportfs/server.h"

struct request {
	char *const *targets; /* each "CLIENT:/PATH", up to a NULL */
	const char *options;
	bool ignores_files;
	bool verbose;
};

/* With `only_those`, whatever the files do not have is unexported. */
bool changes_export_files(struct server *server, bool only_those, bool verbose);
bool changes_export(struct server *server, const struct request *request);
bool changes_unexport(struct server *server, const struct request *request);
bool changes_unexport_all(struct server *server);
