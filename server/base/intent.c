#include "server/base/intent.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/counters.h"
#include "server/base/memory.h"

enum {
	ARGUMENTS_MAX = 4 * 1024 * 1024
};

/* The caller, the position, the results, the notes and the arguments follow. */
struct saved_intent {
	uint64_t id;
	uint32_t caller_length;
	uint32_t position_length;
	uint32_t results_length;
	uint32_t arguments_length;
	uint32_t gap_start; /* the part of the arguments that is left out */
	uint32_t gap_length;
	uint32_t note_lengths[INTENT_STEPS];
	uint32_t had_begun;
	uint32_t unused;
};

static_assert(sizeof(struct saved_intent) == 56, "the format is fixed");

/* The notes are written before they are read, and clearing them would slow every change. */
void intent_init(struct intent *intent, struct store *store, uint64_t id, struct iovec caller,
		 struct iovec arguments)
{
	memset(intent, 0, offsetof(struct intent, notes));
	intent->store = store;
	intent->id = id;
	intent->caller = caller;
	intent->arguments = arguments;
}

void intent_finish(struct intent *intent)
{
	if (intent)
		store_drop(intent->store, &intent->record);
}

void intent_next_operation(struct intent *intent, struct iovec position, struct iovec results)
{
	if (!intent)
		return;
	intent->position = position;
	intent->results = results;
	memset(intent->progress, 0, sizeof(intent->progress));
	memset(intent->note_lengths, 0, sizeof(intent->note_lengths));
}

void intent_leave_out(struct intent *intent, const void *data, size_t length)
{
	if (!intent || intent->has_begun || !length)
		return;
	intent->gap_start = (uint32_t)((const char *)data - (char *)intent->arguments.iov_base);
	intent->gap_length = (uint32_t)length;
	assert(intent->gap_start + length <= intent->arguments.iov_len);
}

bool intent_has_left_out(const struct intent *intent, const void *data)
{
	return intent->gap_length && data == (char *)intent->arguments.iov_base + intent->gap_start;
}

static void put(struct intent *intent)
{
	char *arguments = intent->arguments.iov_base;
	size_t after_gap = (size_t)intent->gap_start + intent->gap_length;
	const uint32_t *lengths = intent->note_lengths;
	struct saved_intent saved = {
		.id = intent->id,
		.caller_length = (uint32_t)intent->caller.iov_len,
		.position_length = (uint32_t)intent->position.iov_len,
		.results_length = (uint32_t)intent->results.iov_len,
		.arguments_length = (uint32_t)intent->arguments.iov_len,
		.gap_start = intent->gap_start,
		.gap_length = intent->gap_length,
		.had_begun = intent->has_begun,
	};
	struct iovec parts[4 + INTENT_STEPS + 2] = {
		{ &saved, sizeof(saved) }, intent->caller, intent->position, intent->results
	};
	struct iovec *next = parts + 4;

	memcpy(saved.note_lengths, lengths, sizeof(saved.note_lengths));
	for (unsigned step = 0; step < INTENT_STEPS; step++)
		*next++ = (struct iovec){ intent->notes[step], lengths[step] };
	*next++ = (struct iovec){ arguments, intent->gap_start };
	*next = (struct iovec){ arguments + after_gap, intent->arguments.iov_len - after_gap };
	if (store_try_put(intent->store, &intent->record,
			  &(struct store_content){ STORE_CALL, parts, COUNT_OF(parts),
						   intent->progress, INTENT_STEPS }))
		return;
	/* A record of an earlier step would now mislead. */
	store_drop(intent->store, &intent->record);
	counter_add(COUNT_UNSAVED_CALLS);
}

void intent_save(struct intent *intent, enum intent_step step, enum intent_progress progress,
		 const void *note, size_t length)
{
	if (!intent)
		return;
	assert(length <= INTENT_NOTE_MAX);
	if (length)
		memcpy(intent->notes[step], note, length);
	intent->note_lengths[step] = (uint32_t)length;
	intent->progress[step] = progress;
	intent->has_begun |= progress == STEP_DONE;
	put(intent);
}

void intent_advance(struct intent *intent, enum intent_step step, enum intent_progress progress)
{
	if (!intent || intent->progress[step] == STEP_NOT_BEGUN)
		return;
	intent->progress[step] = progress;
	intent->has_begun |= progress == STEP_DONE;
	store_set_word(intent->store, intent->record, step, progress);
}

enum intent_progress intent_earlier(const struct intent *intent, enum intent_step step)
{
	return intent_is_settling(intent) ? intent->progress[step] : STEP_NOT_BEGUN;
}

void intent_read_note(const struct intent *intent, enum intent_step step, void *note, size_t length)
{
	memset(note, 0, length);
	if (intent->note_lengths[step] == length)
		memcpy(note, intent->notes[step], length);
}

static bool take_part(struct store_record *record, char **memory, size_t length, struct iovec *part)
{
	*part = (struct iovec){ *memory, length };
	*memory += (length + alignof(uint64_t) - 1) / alignof(uint64_t) * alignof(uint64_t);
	return store_take(record, part->iov_base, length);
}

static bool take_parts(struct intent *intent, const struct saved_intent *saved,
		       struct store_record *record, char *memory)
{
	size_t after_gap = (size_t)saved->gap_start + saved->gap_length;
	bool whole = take_part(record, &memory, saved->caller_length, &intent->caller) &&
		     take_part(record, &memory, saved->position_length, &intent->position) &&
		     take_part(record, &memory, saved->results_length, &intent->results);

	for (unsigned step = 0; whole && step < INTENT_STEPS; step++) {
		intent->note_lengths[step] = saved->note_lengths[step];
		intent->progress[step] = store_word(record, step);
		intent->has_begun |= intent->progress[step] == STEP_DONE;
		whole = saved->note_lengths[step] <= INTENT_NOTE_MAX &&
			store_take(record, intent->notes[step], saved->note_lengths[step]);
	}
	intent->arguments = (struct iovec){ memory, saved->arguments_length };
	return whole && store_take(record, memory, saved->gap_start) &&
	       store_take(record, memory + after_gap, saved->arguments_length - after_gap);
}

void *intent_restore(struct intent *intent, struct store *store, struct store_record *record)
{
	struct saved_intent saved;

	if (!store_take(record, &saved, sizeof(saved)) || saved.arguments_length > ARGUMENTS_MAX ||
	    (uint64_t)saved.gap_start + saved.gap_length > saved.arguments_length)
		return NULL;

	/* Each of the first three parts is padded. */
	void *memory =
		must_calloc(1, record->length + saved.arguments_length + 3 * sizeof(uint64_t));

	intent_init(intent, store, saved.id, (struct iovec){ 0 }, (struct iovec){ 0 });
	intent->is_settling = true;
	intent->has_begun = saved.had_begun;
	intent->gap_start = saved.gap_start;
	intent->gap_length = saved.gap_length;
	intent->record = record->ref;
	if (take_parts(intent, &saved, record, memory))
		return memory;
	free(memory);
	return NULL;
}
