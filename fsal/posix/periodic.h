/* A thread that runs one task again and again, and sleeps in between. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Set the first three members, and leave the rest zero. */
struct periodic {
	unsigned interval_ms;
	void (*task)(void *context);
	void *context;

	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t woken;
	bool running;
};

/* `name` is the thread's. Returns false if no thread can be created. */
bool periodic_start(struct periodic *periodic, const char *name);

/* Waits for the task if it is running. Does nothing if the thread was never started. */
void periodic_stop(struct periodic *periodic);
