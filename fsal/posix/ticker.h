/* A thread that calls one function again and again, with a rest in between. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Set the first three, and leave the rest zero. */
struct ticker {
	unsigned rest_ms;
	void (*tick)(void *context);
	void *context;

	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t woken;
	bool running;
};

bool ticker_start(struct ticker *ticker, const char *name);

/* Waits for a tick that is under way. Does nothing if it was never started. */
void ticker_stop(struct ticker *ticker);

/* Cheap, and good to a few milliseconds. */
uint64_t now_ms(void);

/* pthread_cond_wait() until a time that now_ms() gave. False once that has come. */
bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t until_ms);
