#include "server/daemon/side_thread.h"

#include "server/base/log.h"
#include "server/base/wait.h"

bool side_thread_start(struct side_thread *side, void *(*run)(void *argument), void *argument)
{
	sem_init(&side->stopping, 0, 0);
	side->is_running = pthread_create(&side->thread, NULL, run, argument) == 0;
	if (!side->is_running)
		log_error("cannot start a thread: raise the limit on processes");
	return side->is_running;
}

bool side_thread_pause(struct side_thread *side, uint64_t ns)
{
	struct timespec until = wait_deadline(CLOCK_MONOTONIC, ns);

	if (sem_clockwait(&side->stopping, CLOCK_MONOTONIC, &until) != 0)
		return true;
	sem_post(&side->stopping);
	return false;
}

bool side_thread_stop(struct side_thread *side)
{
	struct timespec until = wait_deadline(CLOCK_REALTIME, NS_PER_SECOND);

	if (side->is_running) {
		sem_post(&side->stopping);
		side->is_running = pthread_timedjoin_np(side->thread, NULL, &until) != 0;
	}
	return !side->is_running;
}
