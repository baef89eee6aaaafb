#include "server/base/fence.h"

#include <stdalign.h>
#include <string.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/wait.h"

#define READING_PERIOD (500 * NS_PER_MS)
#define SPREADING_TIME NS_PER_SECOND
#define KNOWN_FAULT_TIME (10 * NS_PER_SECOND)
#define UNFENCED UINT64_MAX

static struct {
	int fd;
	char record[FENCE_BLOCK];
	void (*on_loss)(int error);
	pthread_t thread;
	uint64_t last_reading; /* when it ended */
	_Atomic uint64_t pauses;
	_Atomic uint64_t paused_ns;
	_Atomic uint64_t fault_known_until;

	pthread_mutex_t lock; /* a leaf: held to change any of those below */
	pthread_cond_t reading_wanted;
	pthread_cond_t reading_ended;
	_Atomic uint64_t open_until;
	uint64_t readings_begun;
	uint64_t readings_ended;
	uint64_t readings_wanted;
	bool stopping;
} fence = { .open_until = UNFENCED,
	    .lock = PTHREAD_MUTEX_INITIALIZER,
	    .reading_wanted = PTHREAD_COND_INITIALIZER,
	    .reading_ended = PTHREAD_COND_INITIALIZER };

static void read_record(void)
{
	alignas(FENCE_BLOCK) char found[FENCE_BLOCK];
	ssize_t length = TEMP_FAILURE_RETRY(pread(fence.fd, found, sizeof(found), 0));

	if (length == sizeof(found) && memcmp(found, fence.record, sizeof(found)) == 0)
		return;
	fence.open_until = 0;
	fence.on_loss(length < 0 ? errno : 0);
}

/* A successor may have written at any time during the reading, so the lease runs from its start. */
static void renew(void)
{
	uint64_t began = clock_now();
	uint64_t former_end = fence.open_until;

	fence.readings_begun++;
	pthread_mutex_unlock(&fence.lock);
	read_record();

	uint64_t now = clock_now();

	if (former_end && now > former_end && now < began + FENCE_LEASE) {
		fence.pauses++;
		log_limited("calls have waited, because the state directory's filesystem did not "
			    "confirm in time that no other machine has taken over");
	}
	if (former_end && now > former_end)
		fence.paused_ns +=
			now - (former_end > fence.last_reading ? former_end : fence.last_reading);
	fence.last_reading = now;
	pthread_mutex_lock(&fence.lock);
	fence.open_until = began + FENCE_LEASE;
	fence.readings_ended++;
	pthread_cond_broadcast(&fence.reading_ended);
}

static void *run(void *unused)
{
	pthread_setname_np(pthread_self(), "fence");
	pthread_mutex_lock(&fence.lock);
	while (!fence.stopping) {
		renew();
		if (fence.readings_wanted <= fence.readings_ended && !fence_is_closed() &&
		    !fence.stopping)
			wait_at_most(&fence.reading_wanted, &fence.lock, READING_PERIOD);
	}
	pthread_mutex_unlock(&fence.lock);
	return unused;
}

bool fence_start(int fd, const void *record, void (*on_loss)(int error))
{
	fence.fd = fd;
	fence.on_loss = on_loss;
	fence.stopping = false;
	fence.open_until = 0;
	memcpy(fence.record, record, sizeof(fence.record));
	if (pthread_create(&fence.thread, NULL, run, NULL) == 0)
		return true;
	fence.open_until = UNFENCED;
	close(fd);
	return false;
}

void fence_stop(void)
{
	if (fence.open_until == UNFENCED)
		return;
	pthread_mutex_lock(&fence.lock);
	fence.stopping = true;
	pthread_cond_signal(&fence.reading_wanted);
	pthread_mutex_unlock(&fence.lock);
	pthread_join(fence.thread, NULL);
	fence.open_until = UNFENCED;
	close(fence.fd);
}

bool fence_is_closed(void)
{
	uint64_t end = fence.open_until;

	return end != UNFENCED && clock_now() >= end;
}

void fence_await(void)
{
	if (fence_is_closed())
		fence_confirm();
}

void fence_confirm(void)
{
	if (fence.open_until == UNFENCED)
		return;
	pthread_mutex_lock(&fence.lock);

	uint64_t needed = fence.readings_begun + 1;

	fence.readings_wanted = needed;
	pthread_cond_signal(&fence.reading_wanted);
	while (fence.readings_ended < needed || fence_is_closed())
		pthread_cond_wait(&fence.reading_ended, &fence.lock);
	pthread_mutex_unlock(&fence.lock);
}

/* A failing disk gives many errors, and they must not cost a second each. */
void fence_confirm_twice(void)
{
	fence_confirm();
	if (fence.open_until == UNFENCED || clock_now() < fence.fault_known_until)
		return;
	usleep(SPREADING_TIME / NS_PER_US);
	fence_confirm();
	fence.fault_known_until = clock_now() + KNOWN_FAULT_TIME;
}

uint64_t fence_pauses(void)
{
	return fence.pauses;
}

uint64_t fence_paused_ns(void)
{
	return fence.paused_ns;
}
