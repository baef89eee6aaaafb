/*
 * Detects overlapping changes to a file, and gives NFSv4's change attribute.
 *
 * That attribute is the ctime in nanoseconds. But before Linux 6.13, and on many filesystems, the
 * ctime moves only once in a tick. So files that changed lately are remembered, and a further
 * change in the same tick adds 1. When such a file is forgotten, its value is rounded up. When the
 * clock goes back, an offset makes up for that.
 */
#include <xxhash.h>

#include "server/state/internal.h"

#define ONE_BEGUN (UINT64_C(1) << 32)

/* The longest tick, which is that of FAT. */
#define RECENT (2 * NS_PER_SECOND)

/*
 * A value is rounded up by a fraction of the time from its ctime until it was forgotten. That is
 * more than the changes that fit in that time, and stays below the next tick.
 */
#define LONGEST_FINE_TICK (20 * NS_PER_MS)
#define FINE_FRACTION 64
#define LONGEST_WHOLE_TICK (3 * NS_PER_SECOND)
#define WHOLE_FRACTION 4

/* Files that share a counter only cause false overlaps. */
struct state_change state_begin_change(struct state *state, const struct fsal_attr *attr)
{
	_Atomic uint64_t *counter = &state->changes[attr->fileid % CHANGE_COUNTERS];
	uint64_t earlier = atomic_fetch_add(counter, ONE_BEGUN + 1);

	return (struct state_change){ counter, earlier + ONE_BEGUN + 1, earlier % ONE_BEGUN == 0 };
}

struct change_mark state_mark_changes(const struct state *state, uint64_t fileid)
{
	const _Atomic uint64_t *counter = &state->changes[fileid % CHANGE_COUNTERS];

	return (struct change_mark){ counter, *counter };
}

bool state_is_first_change(const struct state_change *change, struct change_mark mark)
{
	return change->began_alone && change->counter == mark.counter &&
	       change->expected == mark.value + ONE_BEGUN + 1;
}

bool state_end_change(const struct state_change *change)
{
	return atomic_fetch_sub(change->counter, 1) == change->expected && change->began_alone;
}

bool changes_are_running(const struct state *state, const struct fsal_attr *attr)
{
	return state->changes[attr->fileid % CHANGE_COUNTERS] % ONE_BEGUN != 0;
}

static uint64_t fingerprint_of(const struct fsal_attr *attr)
{
	const uint64_t fields[] = { attr->size, time_in_ns(attr->mtime),
				    attr->mode, attr->nlink,
				    attr->uid,  attr->gid };

	return XXH3_64bits(fields, sizeof(fields)) | 1;
}

/* One file's place in the table, which is locked. */
struct place {
	struct change_table *table;
	struct hash_shard *shard;
	struct change_set *set;
	struct change_entry *entry; /* NULL if the file is not remembered */
	uint64_t key;
	uint64_t now;
};

static struct place lock_place(struct change_table *table, const struct fsal_inode *inode)
{
	uint64_t key = file_table_key(inode) | 1;
	size_t index = (key >> 1) % CHANGE_SETS;
	struct place place = { table,
			       &table->locks[index % HASH_SHARDS],
			       &table->sets[index],
			       NULL,
			       key,
			       change_clock_now(table) };

	counted_mutex_lock(&place.shard->lock);
	for (unsigned i = 0; i < CHANGE_WAYS; i++)
		if (place.set->entries[i].key == key)
			place.entry = &place.set->entries[i];
	return place;
}

/* The value of a file that is not remembered. */
static uint64_t plain_value(const struct place *place, uint64_t ctime)
{
	if (change_clock_is_from_before_step(place->table, ctime, place->now))
		return place->table->value_at_step;

	uint64_t value = ctime + place->table->offset;
	uint64_t started = place->table->started;
	uint64_t forgotten =
		place->set->forgotten_at > started ? place->set->forgotten_at : started;
	uint64_t age = forgotten > value ? forgotten - value : 0;
	bool is_whole = ctime % NS_PER_SECOND == 0;
	uint64_t tick = is_whole ? LONGEST_WHOLE_TICK : LONGEST_FINE_TICK;

	return value + (age < tick ? age : tick) / (is_whole ? WHOLE_FRACTION : FINE_FRACTION);
}

static bool is_needed(const struct place *place, const struct change_entry *entry)
{
	return entry->key && entry->value > plain_value(place, entry->ctime);
}

/* Takes the place of the oldest entry, and if it can, of one that adds nothing to its ctime. */
static void remember(struct place *place, uint64_t ctime)
{
	struct change_entry *victim = place->set->entries;

	for (struct change_entry *each = victim + 1; each < place->set->entries + CHANGE_WAYS;
	     each++)
		if (is_needed(place, each) == is_needed(place, victim) ? each->ctime < victim->ctime
								       : is_needed(place, victim))
			victim = each;
	if (is_needed(place, victim)) {
		struct timespec now;

		clock_gettime(CLOCK_REALTIME, &now);
		place->set->forgotten_at = time_in_ns(now) + place->table->offset;
	}
	*victim = (struct change_entry){ place->key, ctime, 0, plain_value(place, ctime) };
	place->entry = victim;
}

static void advance(const struct place *place, uint64_t ctime, uint64_t fingerprint)
{
	struct change_entry *entry = place->entry;
	uint64_t plain = plain_value(place, ctime);

	*entry = (struct change_entry){ place->key, ctime, fingerprint,
					plain > entry->value ? plain : entry->value + 1 };
}

void state_note_change(struct state *state, const struct state_change *change,
		       const struct fsal_file *file, const struct fsal_attr *before)
{
	const struct fsal_attr *after = &file->attr;
	uint64_t ctime = time_in_ns(after->ctime);
	bool alone = *change->counter == change->expected && change->began_alone;

	if (!state->change_values.used || (alone && before && ctime > time_in_ns(before->ctime)))
		return;

	struct fsal_inode inode = fsal_inode_of(file->volume, &file->id);
	struct place place = lock_place(&state->change_values, &inode);

	if (!place.entry)
		remember(&place, ctime);

	/* If changes overlapped, `after` may be out of date, so the next reader has to look again.
	 */
	if (!alone && place.entry->ctime > ctime)
		ctime = place.entry->ctime;
	advance(&place, ctime, alone ? fingerprint_of(after) : 0);
	hash_unlock(place.shard);
}

/* A new value goes only with attributes that were read after the one before it was given. */
static bool is_current(struct place *place, const struct fsal_attr *attr,
		       uint64_t value_before_reading)
{
	const struct change_entry *entry = place->entry;
	uint64_t ctime = time_in_ns(attr->ctime);
	uint64_t fingerprint = fingerprint_of(attr);

	if (entry->ctime == ctime && entry->fingerprint == fingerprint)
		return true;
	if (ctime <= entry->ctime && entry->value != value_before_reading)
		return false;
	advance(place, ctime, fingerprint);
	return true;
}

bool state_read_change(struct state *state, const struct fsal_inode *inode,
		       const struct fsal_attr *attr, uint64_t *change)
{
	struct change_table *table = &state->change_values;
	uint64_t ctime = time_in_ns(attr->ctime);
	bool current = true;

	if (!table->used)
		table->used = true;

	struct place place = lock_place(table, inode);

	if (place.entry) {
		current = is_current(&place, attr, *change);
	} else if (ctime + RECENT >= place.now) {
		remember(&place, ctime);
		place.entry->fingerprint = fingerprint_of(attr);
	}
	*change = place.entry ? place.entry->value : plain_value(&place, ctime);
	hash_unlock(place.shard);
	return current;
}

uint64_t state_change_at_start(const struct state *state)
{
	return state->change_values.started;
}
