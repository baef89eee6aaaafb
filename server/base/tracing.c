#include "server/base/tracing.h"

#include <pthread.h>
#include <stdlib.h>

_Atomic unsigned tracing_count;

/* Otherwise a steady stream of calls could keep a tracer from ever being removed. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static LIST_HEAD(, tracer) tracers;

void tracing_add(struct tracer *tracer)
{
	pthread_rwlock_wrlock(&lock);
	LIST_INSERT_HEAD(&tracers, tracer, neighbours);
	tracing_count++;
	pthread_rwlock_unlock(&lock);
}

void tracing_remove(struct tracer *tracer)
{
	pthread_rwlock_wrlock(&lock);
	LIST_REMOVE(tracer, neighbours);
	tracing_count--;
	pthread_rwlock_unlock(&lock);
}

void tracing_report(const struct traced_call *call)
{
	struct tracer *tracer;

	pthread_rwlock_rdlock(&lock);
	LIST_FOREACH (tracer, &tracers, neighbours)
		tracer->see(tracer, call);
	pthread_rwlock_unlock(&lock);
}

void traced_call_set_path(struct traced_call *call, char *path)
{
	free(call->path);
	call->path = path;
}

void traced_call_free(struct traced_call *call)
{
	if (!call)
		return;
	free(call->path);
	free(call->new_path);
	free(call);
}
