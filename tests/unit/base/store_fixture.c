#include "tests/unit/base/store_fixture.h"

#include <stdlib.h>
#include <string.h>

struct state_dir directory;
struct store *store;
struct store_ref refs[KEYS];
uint32_t found[KEYS];

struct head {
	uint32_t key;
	uint32_t version;
	uint32_t filler_length;
};

static uint8_t filler_of(struct head head)
{
	return (uint8_t)(head.key * 31 + head.version);
}

void put(uint32_t key, uint32_t version, uint32_t filler_length)
{
	struct head head = { key, version, filler_length };
	void *filler = memset(must_malloc(filler_length + 1), filler_of(head), filler_length);
	struct store_content content = {
		STORE_PARTS(STORE_OPEN, { &head, sizeof(head) }, { filler, filler_length }),
		.words = &version,
		.word_count = 1,
	};

	store_put(store, &refs[key], &content);
	free(filler);
}

static bool is_whole(struct store_record *record, struct head *head)
{
	if (!store_take(record, head, sizeof(*head)) || record->length != head->filler_length)
		return false;
	for (size_t i = 0; i < record->length; i++)
		if (record->bytes[i] != filler_of(*head))
			return false;
	return head->key < KEYS && store_word(record, 0) == head->version;
}

static bool take_record(void *count, struct store_record *record)
{
	struct head head;

	if (!is_whole(record, &head))
		ck_abort_msg("the record at %u is not one that was saved", record->ref.offset);
	if (found[head.key])
		ck_abort_msg("key %u has versions %u and %u", head.key, found[head.key],
			     head.version);
	found[head.key] = head.version;
	refs[head.key] = record->ref;
	++*(unsigned *)count;
	return true;
}

unsigned restore(void)
{
	unsigned count = 0;

	memset(refs, 0, sizeof(refs));
	memset(found, 0, sizeof(found));
	store_restore(store, STORE_OPEN, take_record, &count);
	store_end_restoring(store);
	return count;
}

unsigned reopen(const char *boot_id, uint32_t mark)
{
	store_free(store);
	store = store_open(&directory, boot_id, mark);
	return restore();
}

static void set_up(void)
{
	enter_scratch_directory();
	capture_log();
	ck_assert(state_dir_open(&directory, "state"));
	store = store_open(&directory, BOOT, 0);
	store_mark(store, MARK);
	store_mark(store, MARK);
}

static void tear_down(void)
{
	store_free(store);
	state_dir_close(&directory);
}

TCase *store_case(Suite *suite, const char *name)
{
	TCase *added = test_case(suite, name);

	tcase_add_checked_fixture(added, set_up, tear_down);
	return added;
}
