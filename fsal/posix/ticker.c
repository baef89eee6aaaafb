#include "fsal/posix/ticker.h"

#include <errno.h>
#include <time.h>

uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t until_ms)
{
	struct timespec until = { (time_t)(until_ms / 1000), (long)(until_ms % 1000) * 1000000 };

	return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) != ETIMEDOUT;
}

/* False once it is being stopped. */
static bool rest(struct ticker *ticker)
{
	uint64_t until = now_ms() + ticker->rest_ms;

	pthread_mutex_lock(&ticker->lock);
	while (ticker->running && wait_until(&ticker->woken, &ticker->lock, until))
		continue;

	bool go_on = ticker->running;

	pthread_mutex_unlock(&ticker->lock);
	return go_on;
}

static void *run(void *argument)
{
	struct ticker *ticker = argument;

	while (rest(ticker))
		ticker->tick(ticker->context);
	return NULL;
}

bool ticker_start(struct ticker *ticker, const char *name)
{
	pthread_mutex_init(&ticker->lock, NULL);
	pthread_cond_init(&ticker->woken, NULL);
	ticker->running = true;
	if (pthread_create(&ticker->thread, NULL, run, ticker) != 0) {
		ticker->running = false;
		return false;
	}
	pthread_setname_np(ticker->thread, name);
	return true;
}

void ticker_stop(struct ticker *ticker)
{
	if (!ticker->running)
		return;
	pthread_mutex_lock(&ticker->lock);
	ticker->running = false;
	pthread_cond_signal(&ticker->woken);
	pthread_mutex_unlock(&ticker->lock);
	pthread_join(ticker->thread, NULL);
}
