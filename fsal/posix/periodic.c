#include "fsal/posix/periodic.h"

#include "fsal/posix/monotonic.h"

/* False once it is being stopped. */
static bool sleep_interval(struct periodic *periodic)
{
	uint64_t until = monotonic_ms() + periodic->interval_ms;

	pthread_mutex_lock(&periodic->lock);
	while (periodic->running && monotonic_wait_until(&periodic->woken, &periodic->lock, until))
		continue;

	bool go_on = periodic->running;

	pthread_mutex_unlock(&periodic->lock);
	return go_on;
}

static void *run(void *argument)
{
	struct periodic *periodic = argument;

	while (sleep_interval(periodic))
		periodic->task(periodic->context);
	return NULL;
}

bool periodic_start(struct periodic *periodic, const char *name)
{
	pthread_mutex_init(&periodic->lock, NULL);
	pthread_cond_init(&periodic->woken, NULL);
	periodic->running = true;
	if (pthread_create(&periodic->thread, NULL, run, periodic) != 0) {
		periodic->running = false;
		return false;
	}
	pthread_setname_np(periodic->thread, name);
	return true;
}

void periodic_stop(struct periodic *periodic)
{
	if (!periodic->running)
		return;
	pthread_mutex_lock(&periodic->lock);
	periodic->running = false;
	pthread_cond_signal(&periodic->woken);
	pthread_mutex_unlock(&periodic->lock);
	pthread_join(periodic->thread, NULL);
}
