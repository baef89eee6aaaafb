/* A thread that may be kept waiting by a cluster, and so is not always joined. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

struct side_thread {
	pthread_t thread;
	bool is_running;
	sem_t stopping;
};

/* On failure, logs why and returns false. */
bool side_thread_start(struct side_thread *side, void *(*run)(void *argument), void *argument);

/* For the thread itself. False if it is to end. */
bool side_thread_pause(struct side_thread *side, uint64_t ns);

/* False if the thread has not ended within a second. It need not have been started. */
bool side_thread_stop(struct side_thread *side);
