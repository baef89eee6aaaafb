/* Which calls a trace shows. shardnfsctl(8) describes the words. */
#pragma once

#include "server/base/tracing.h"

struct daemon;
struct trace_filter;

/* It may ask the name service. After a mistake it returns NULL, and sets *problem, to be freed. */
struct trace_filter *trace_filter_new(const struct daemon *daemon, const char *const *words,
				      char **problem);
void trace_filter_free(struct trace_filter *filter);

/* Never blocks. */
bool trace_filter_passes(const struct trace_filter *filter, const struct traced_call *call);
