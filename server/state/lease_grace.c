/* The leases' part of the grace period. It ends when the last recorded client has reclaimed. */
#include <sodium.h>

#include "server/base/log.h"
#include "server/state/saved.h"

static bool is_record_of(const struct lease_record *record, const uint64_t digest[2])
{
	return record->digest[0] == digest[0] && record->digest[1] == digest[1];
}

/* A crash within a grace period leaves two records of each client that had come back. */
static void drop_duplicates(struct records_file *file)
{
	size_t kept = 0;

	for (size_t i = 0; i < file->count; i++) {
		const struct lease_record *record = &file->records[i];
		size_t same = 0;

		while (same < kept &&
		       !(is_record_of(&file->records[same], record->digest) &&
			 address_same_host(&file->records[same].address, &record->address)))
			same++;
		if (same == kept)
			file->records[kept++] = *record;
	}
	file->count = kept;
}

bool lease_grace_load(struct state *state)
{
	struct lease_records *records = &state->leases.records;

	randombytes_buf(&records->marks.run, sizeof(records->marks.run));
	if (!state->config.leases.seconds)
		return records_file_remove(&state->config);

	bool sound = records_file_read(&state->config, &records->earlier);

	drop_duplicates(&records->earlier);
	return sound;
}

/* A client learns of the restart when it next renews, which may take as long as its lease was. */
void lease_grace_begin(struct state *state)
{
	struct lease_records *records = &state->leases.records;
	size_t count = records->earlier.count;
	unsigned seconds = records->earlier.lease_seconds;

	if (!count)
		return;
	records->grace_end = clock_now() + seconds * NS_PER_SECOND;
	log_info("files were open over NFSv4 before the restart: new opens and locks wait until "
		 "%zu %s reclaimed them, or for %u s",
		 count, count == 1 ? "client has" : "clients have", seconds);
}

/* Clones share a name, so a record with the lease's address is preferred. Needs `earlier_lock`. */
static struct lease_record *record_for(const struct lease *lease)
{
	const struct records_file *earlier = &lease->state->leases.records.earlier;
	struct lease_record *found = NULL;

	for (size_t i = 0; i < earlier->count; i++) {
		struct lease_record *record = &earlier->records[i];

		if (!is_record_of(record, lease->identity.digest))
			continue;
		if (address_same_host(&record->address, &lease->identity.address))
			return record;
		if (!record->has_finished)
			found = record;
	}
	return found;
}

/* A restart within a grace period prolongs that only for those who had not finished. */
void lease_grace_inherit(struct lease *lease)
{
	struct lease_record *record = lease->confirmed ? record_for(lease) : NULL;

	if (!record || !address_same_host(&record->address, &lease->identity.address))
		return;
	record->has_finished |= !lease->may_reclaim;
	if (!lease->may_reclaim)
		records_inherit(lease);
}

void lease_grace_skip(struct state *state)
{
	struct lease_records *records = &state->leases.records;

	records->is_outdated |= records->earlier.count > 0;
	records->earlier.count = 0;
}

void lease_confirm(struct lease *lease)
{
	struct lease_records *records = &lease->state->leases.records;

	pthread_mutex_lock(&records->earlier_lock);
	lease->may_reclaim = record_for(lease) != NULL;
	pthread_mutex_unlock(&records->earlier_lock);
	lease_renew(lease);
	lease->confirmed = true;
	lease_set_word(lease, LEASE_RECLAIMING, lease->may_reclaim);
	lease_set_word(lease, LEASE_CONFIRMED, true);
}

enum lease_phase lease_phase(const struct lease *lease)
{
	if (!leases_in_grace(lease->state))
		return LEASE_MAY_OPEN;
	return lease->may_reclaim ? LEASE_MAY_RECLAIM : LEASE_MUST_WAIT;
}

/*
 * Clients that have not come back must be off the stored list before anyone gets anything new.
 * Otherwise, after another restart, they could reclaim what someone else has held between.
 */
static void end_grace(struct state *state)
{
	if (!records_drop_earlier(state)) {
		log_limited("new opens and locks wait until the state directory %s can be written",
			    state->config.state_dir->path);
		return;
	}
	/* The thread would save this only later, and a restart before then would begin another. */
	run_set_word(state, RUN_LEASES_ARE_WHOLE, true);
	if (atomic_exchange(&state->leases.records.grace_end, 0))
		log_info("the grace period for NFSv4 is over");
}

/* Returns whether all have finished. `lease` may be NULL. */
static bool note_finished(struct lease_records *records, const struct lease *lease)
{
	size_t finished = 0;

	pthread_mutex_lock(&records->earlier_lock);

	struct lease_record *record = lease ? record_for(lease) : NULL;

	if (record)
		record->has_finished = true;
	while (finished < records->earlier.count && records->earlier.records[finished].has_finished)
		finished++;

	bool all = finished == records->earlier.count;

	pthread_mutex_unlock(&records->earlier_lock);
	return all;
}

void lease_complete_reclaim(struct lease *lease)
{
	if (!atomic_exchange(&lease->may_reclaim, false))
		return;
	lease_set_word(lease, LEASE_RECLAIMING, false);
	records_store(lease);
	if (note_finished(&lease->state->leases.records, lease))
		end_grace(lease->state);
}

void lease_grace_prolong(struct state *state, uint64_t ns)
{
	uint64_t end = state->leases.records.grace_end;

	if (end)
		atomic_compare_exchange_strong(&state->leases.records.grace_end, &end, end + ns);
}

void lease_grace_tick(struct state *state)
{
	struct lease_records *records = &state->leases.records;
	uint64_t end = records->grace_end;

	if (end && (clock_now() >= end || note_finished(records, NULL)))
		end_grace(state);
}
