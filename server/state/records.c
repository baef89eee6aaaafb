/*
 * Keeping the stored list in step with the leases. A lease is stored before its first open. It is
 * dropped once it has lapsed, so that a dead client causes no grace period, or has long been idle.
 */
#include <stdlib.h>

#include "server/base/memory.h"
#include "server/state/internal.h"

#define IDLE_TIMEOUT (60 * NS_PER_SECOND)
#define WRITE_RETRY NS_PER_SECOND

static struct lease_records *records_of(const struct lease *lease)
{
	return &lease->state->leases.records;
}

/* Needs the records' mutex. */
static bool write_list(struct state *state, bool with_earlier)
{
	struct lease_records *records = &state->leases.records;
	size_t earlier = with_earlier ? records->earlier.count : 0;
	struct records_file file = {
		state->config.leases.seconds,
		must_calloc(earlier + records->count + 1, sizeof(*file.records)), 0
	};
	const struct lease *lease;

	/* The earlier clients may not have learned of a shorter lease yet. */
	if (earlier && records->earlier.lease_seconds > file.lease_seconds)
		file.lease_seconds = records->earlier.lease_seconds;
	pthread_mutex_lock(&records->earlier_lock);
	for (; file.count < earlier; file.count++)
		file.records[file.count] = records->earlier.records[file.count];
	pthread_mutex_unlock(&records->earlier_lock);
	LIST_FOREACH (lease, &records->recorded, in_records) {
		if (lease->seconds > file.lease_seconds)
			file.lease_seconds = lease->seconds;
		file.records[file.count++] = (struct lease_record){ { lease->identity.digest[0],
								      lease->identity.digest[1] },
								    lease->identity.address,
								    .number = lease->serial };
	}

	bool written = records_file_write(&state->config, &file, &records->marks);

	free(file.records);
	records->writes += written;
	records->is_outdated &= !written;
	records->next_attempt = written ? 0 : clock_now() + WRITE_RETRY;
	return written;
}

/* These two need the lease's `record_lock` and the records' mutex. */
static void add(struct lease *lease)
{
	LIST_INSERT_HEAD(&records_of(lease)->recorded, lease, in_records);
	records_of(lease)->count++;
	lease->recorded = true;
}

static void drop(struct lease *lease)
{
	struct lease_records *records = records_of(lease);

	LIST_REMOVE(lease, in_records);
	records->count--;
	records->is_outdated = true;
	lease->recorded = false;
	lease->stored_until = records->writes + 1;
}

/*
 * A client that never finished reclaiming, or has lost a delegation and does not know it yet, might
 * reclaim what someone else has held meanwhile (RFC 8881, 8.4.3). Version 4.0 cannot tell the
 * first.
 */
static bool is_entitled(const struct lease *lease)
{
	return !lease_has_lapsed(lease) && !lease->revoked &&
	       !(lease->may_reclaim && lease->identity.minor_version);
}

/* Needs the lease's `record_lock`. */
static bool store(struct lease *lease)
{
	struct lease_records *records = records_of(lease);

	if (lease->held && lease->marked_idle)
		lease->marked_idle = !idle_marks_set(&records->marks, lease->serial, false);
	if (!lease->recorded && lease->held && is_entitled(lease)) {
		pthread_mutex_lock(&records->lock);
		if (clock_now() >= records->next_attempt) {
			add(lease);
			if (!write_list(lease->state, true))
				drop(lease);
		}
		pthread_mutex_unlock(&records->lock);
	}
	return lease->recorded && !lease->marked_idle;
}

void records_inherit(struct lease *lease)
{
	add(lease);
	lease->idle_since = clock_now();
}

bool records_store(struct lease *lease)
{
	pthread_mutex_lock(&lease->record_lock);

	bool stored = store(lease);

	pthread_mutex_unlock(&lease->record_lock);
	return stored;
}

void records_add_holding(struct lease *lease)
{
	pthread_mutex_lock(&lease->record_lock);
	lease->held++;
	store(lease);
	pthread_mutex_unlock(&lease->record_lock);
}

void records_remove_holding(struct lease *lease)
{
	struct lease_records *records = records_of(lease);

	pthread_mutex_lock(&lease->record_lock);
	if (--lease->held == 0) {
		lease->idle_since = clock_now();
		if (lease->recorded && !lease->marked_idle && !records->closed)
			lease->marked_idle = idle_marks_set(&records->marks, lease->serial, true);
	}
	pthread_mutex_unlock(&lease->record_lock);
}

bool records_revoke(struct lease *lease)
{
	struct lease_records *records = records_of(lease);

	pthread_mutex_lock(&lease->record_lock);
	pthread_mutex_lock(&records->lock);
	if (lease->recorded)
		drop(lease);

	bool revoked = records->closed || lease->stored_until <= records->writes ||
		       write_list(lease->state, true);

	pthread_mutex_unlock(&records->lock);
	pthread_mutex_unlock(&lease->record_lock);
	return revoked;
}

static bool should_be_dropped(const struct lease *lease, const void *idle_before)
{
	return lease->recorded &&
	       (!is_entitled(lease) ||
		(!lease->held && lease->idle_since < *(const uint64_t *)idle_before));
}

static bool should_be_stored(const struct lease *lease, const void *unused)
{
	(void)unused;
	return !lease->recorded && lease->held && is_entitled(lease);
}

static void drop_unwanted(struct state *state, uint64_t idle_before)
{
	struct lease_records *records = &state->leases.records;
	struct lease **leases = leases_gather(state, should_be_dropped, &idle_before);

	for (struct lease **each = leases; *each; each++) {
		pthread_mutex_lock(&(*each)->record_lock);
		pthread_mutex_lock(&records->lock);
		if (should_be_dropped(*each, &idle_before))
			drop(*each);
		pthread_mutex_unlock(&records->lock);
		pthread_mutex_unlock(&(*each)->record_lock);
		lease_release(*each);
	}
	free(leases);
}

static void store_missing(struct state *state)
{
	struct lease **leases = leases_gather(state, should_be_stored, NULL);

	for (struct lease **each = leases; *each; each++) {
		records_store(*each);
		lease_release(*each);
	}
	free(leases);
}

void records_update(struct state *state, bool closing)
{
	struct lease_records *records = &state->leases.records;
	uint64_t now = clock_now();

	drop_unwanted(state, closing ? UINT64_MAX : now > IDLE_TIMEOUT ? now - IDLE_TIMEOUT : 0);
	store_missing(state);
	pthread_mutex_lock(&records->lock);
	if (records->is_outdated)
		write_list(state, true);
	records->closed = closing;
	pthread_mutex_unlock(&records->lock);
}

bool records_drop_earlier(struct state *state)
{
	struct lease_records *records = &state->leases.records;

	pthread_mutex_lock(&records->lock);

	bool written = !records->earlier.count || write_list(state, false);

	pthread_mutex_lock(&records->earlier_lock);
	if (written)
		records->earlier.count = 0;
	pthread_mutex_unlock(&records->earlier_lock);
	pthread_mutex_unlock(&records->lock);
	return written;
}
