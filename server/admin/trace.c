/* `trace NAME SECONDS [FILTER...]`: the calls since the last such answer. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "server/admin/handlers.h"
#include "server/admin/trace_filter.h"
#include "server/admin/watchers.h"
#include "server/base/memory.h"

/* Beyond this, calls are only counted, so that a slow reader holds up nobody. */
enum {
	QUEUE_BYTES_MAX = 1024 * 1024
};

/* Its paths follow it. */
struct queued_call {
	struct queued_call *next;
	struct timespec time;
	struct traced_call call;
};

struct queue {
	struct queued_call *latest;
	size_t bytes;
	uint64_t missed;
};

struct call_watcher {
	struct watcher watcher;
	struct trace_filter *filter;
	struct queue queue;
};

static size_t size_of(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static struct queued_call *copy_of(const struct traced_call *call, size_t size)
{
	struct queued_call *copy = must_malloc(size);
	char *paths = (char *)(copy + 1);

	clock_gettime(CLOCK_REALTIME, &copy->time);
	copy->call = *call;
	if (call->path)
		copy->call.path = memcpy(paths, call->path, size_of(call->path));
	if (call->new_path)
		copy->call.new_path = memcpy(paths + size_of(call->path), call->new_path,
					     size_of(call->new_path));
	return copy;
}

static void see(struct tracer *tracer, const struct traced_call *call)
{
	struct call_watcher *self = CONTAINER_OF(tracer, struct call_watcher, watcher.tracer);
	size_t size = sizeof(struct queued_call) + size_of(call->path) + size_of(call->new_path);
	struct queue *queue = &self->queue;

	if (!trace_filter_passes(self->filter, call))
		return;
	pthread_mutex_lock(&self->watcher.lock);
	if (queue->bytes < QUEUE_BYTES_MAX) {
		struct queued_call *copy = copy_of(call, size);

		copy->next = queue->latest;
		queue->latest = copy;
		queue->bytes += size;
	} else {
		queue->missed++;
	}
	pthread_mutex_unlock(&self->watcher.lock);
}

static json_t *describe_call(const struct queued_call *queued)
{
	const struct traced_call *call = &queued->call;

	return must(json_pack(
		"{s:I s:s s:o? s:s s:s s:o s:o s:I s:I s:s? s:b s:I}", "time_us",
		(json_int_t)queued->time.tv_sec * 1000 * 1000 + queued->time.tv_nsec / 1000,
		"client", address_show(&call->client).text, "uid",
		call->has_uid ? json_integer(call->uid) : NULL, "protocol", call->protocol,
		"operation", call->operation, "path", answer_name(call->path), "new_path",
		answer_name(call->new_path), "read_bytes", (json_int_t)call->read_bytes,
		"written_bytes", (json_int_t)call->written_bytes, "error", call->error, "is_retry",
		call->is_retry, "duration_ns", (json_int_t)call->duration_ns));
}

/* Empties the queue, and returns its calls with the earliest first. */
static json_t *take(struct watcher *watcher, const char *const *arguments)
{
	struct call_watcher *self = CONTAINER_OF(watcher, struct call_watcher, watcher);
	struct queued_call *earliest = NULL;
	json_t *calls = must(json_array());

	(void)arguments;
	pthread_mutex_lock(&watcher->lock);

	struct queue queue = self->queue;

	self->queue = (struct queue){ 0 };
	pthread_mutex_unlock(&watcher->lock);
	for (struct queued_call *each = queue.latest, *next; each; each = next) {
		next = each->next;
		each->next = earliest;
		earliest = each;
	}
	for (struct queued_call *each = earliest, *next; each; each = next) {
		next = each->next;
		json_array_append_new(calls, describe_call(each));
		free(each);
	}
	return must(json_pack("{s:o s:I}", "calls", calls, "missed", (json_int_t)queue.missed));
}

static void free_watcher(struct watcher *watcher)
{
	struct call_watcher *self = CONTAINER_OF(watcher, struct call_watcher, watcher);

	for (struct queued_call *each = self->queue.latest, *next; each; each = next) {
		next = each->next;
		free(each);
	}
	trace_filter_free(self->filter);
	free(self);
}

static struct watcher *make(const struct watcher_request *request, json_t **refusal)
{
	char *problem;
	struct trace_filter *filter =
		trace_filter_new(request->daemon, request->arguments, &problem);

	if (!filter) {
		*refusal = answer_misuse(problem);
		return NULL;
	}

	struct call_watcher *self = must_malloc(sizeof(*self));

	*self = (struct call_watcher){ { .tracer.see = see, .free = free_watcher },
				       .filter = filter };
	return &self->watcher;
}

json_t *command_trace(struct daemon *daemon, const char *const *arguments)
{
	return watchers_answer(&(struct watcher_request){ arguments[0], arguments[1], make, take,
							  arguments + 2, daemon });
}
