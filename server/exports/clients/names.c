#include "server/exports/clients/names.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/memory.h"

/* The cache is set-associative: a question hashes to one set, which holds WAYS entries. */
enum {
	WAYS = 8,
	SETS = EXPORT_NAMES_MAX / WAYS,
};

struct entry {
	enum export_question_kind kind;
	char *subject;
	char *group;
	struct export_answer answer;
	bool answered;
	bool being_looked_up; /* if so, it must not be evicted */
	uint64_t answered_at;
	uint64_t fresh_until;
	uint64_t last_use;
};

static struct set {
	pthread_mutex_t lock; /* guards the set; never held across a look-up or another lock */
	pthread_cond_t answered;
	uint64_t uses;
	struct entry *entries[WAYS];
} sets[SETS] = { [0 ... SETS - 1] = { .lock = PTHREAD_MUTEX_INITIALIZER,
				      .answered = PTHREAD_COND_INITIALIZER } };

static const struct export_resolver *resolver = &export_system_resolver;

static struct set *set_of(const struct export_question *question)
{
	uint64_t seed = XXH3_64bits(question->group, strlen(question->group)) + question->kind;

	return &sets[XXH3_64bits_withSeed(question->subject, strlen(question->subject), seed) %
		     SETS];
}

static struct entry *find(const struct set *set, const struct export_question *question)
{
	for (size_t way = 0; way < WAYS; way++) {
		struct entry *entry = set->entries[way];

		if (entry && entry->kind == question->kind &&
		    strcmp(entry->subject, question->subject) == 0 &&
		    strcmp(entry->group, question->group) == 0)
			return entry;
	}
	return NULL;
}

static void free_entry(struct entry **slot)
{
	if (!*slot)
		return;
	free((*slot)->subject);
	free((*slot)->group);
	free(*slot);
	*slot = NULL;
}

static struct entry **slot_to_reuse(struct set *set)
{
	struct entry **best = NULL;

	for (struct entry **slot = set->entries; slot < set->entries + WAYS; slot++) {
		if (!*slot)
			return slot;
		if (!(*slot)->being_looked_up && (!best || (*slot)->last_use < (*best)->last_use))
			best = slot;
	}
	return best;
}

/* Returns NULL if every entry of the set is being looked up. */
static struct entry *add(struct set *set, const struct export_question *question)
{
	struct entry **slot = slot_to_reuse(set);

	if (!slot)
		return NULL;
	free_entry(slot);
	*slot = must_calloc(1, sizeof(**slot));
	(*slot)->kind = question->kind;
	(*slot)->subject = must_strdup(question->subject);
	(*slot)->group = must_strdup(question->group);
	return *slot;
}

static enum export_lookup look_up(const struct export_question *question,
				  struct export_answer *answer)
{
	enum export_lookup outcome = EXPORT_LOOKUP_ABSENT;
	struct address address;

	memset(answer, 0, sizeof(*answer));
	switch (question->kind) {
	case EXPORT_ASK_ADDRESSES:
		outcome = resolver->addresses_of(question->subject, &answer->host);
		break;
	case EXPORT_ASK_NAME:
		if (address_parse(question->subject, &address))
			outcome = resolver->name_of(&address, answer->name);
		break;
	case EXPORT_ASK_MEMBERSHIP:
		if (resolver->netgroup_holds(question->group, question->subject))
			outcome = EXPORT_LOOKUP_FOUND;
		break;
	}
	answer->found = outcome == EXPORT_LOOKUP_FOUND;
	return outcome;
}

static void record(struct entry *entry, enum export_lookup outcome,
		   const struct export_answer *answer)
{
	uint64_t now = resolver->now();
	uint64_t seconds = answer->found ? EXPORT_NAMES_FOUND_SECONDS : EXPORT_NAMES_RETRY_SECONDS;
	bool keep_old_answer =
		outcome == EXPORT_LOOKUP_FAILED && entry->answered &&
		now - entry->answered_at < EXPORT_NAMES_OUTAGE_SECONDS * NS_PER_SECOND;

	if (!keep_old_answer) {
		entry->answer = *answer;
		entry->answered = true;
		entry->answered_at = now;
	}
	entry->fresh_until = now + seconds * NS_PER_SECOND;
}

/* Called with the set locked, and unlocks it for as long as the look-up takes. */
static void refresh(struct set *set, struct entry *entry, const struct export_question *question)
{
	struct export_answer answer;

	entry->being_looked_up = true;
	pthread_mutex_unlock(&set->lock);
	enum export_lookup outcome = look_up(question, &answer);
	pthread_mutex_lock(&set->lock);
	record(entry, outcome, &answer);
	entry->being_looked_up = false;
	pthread_cond_broadcast(&set->answered);
}

static bool is_usable(const struct entry *entry)
{
	return entry && entry->answered &&
	       (entry->being_looked_up || resolver->now() < entry->fresh_until);
}

static struct entry *usable_entry(struct set *set, const struct export_question *question,
				  bool may_block)
{
	struct entry *entry = find(set, question);

	while (!is_usable(entry)) {
		if (!may_block)
			return NULL;
		if (!entry)
			entry = add(set, question);
		if (entry && !entry->being_looked_up) {
			refresh(set, entry, question);
			break;
		}
		pthread_cond_wait(&set->answered, &set->lock);
		entry = find(set, question);
	}
	return entry;
}

bool export_names_ask(const struct export_question *question, bool may_block,
		      struct export_answer *answer)
{
	struct set *set = set_of(question);

	pthread_mutex_lock(&set->lock);
	struct entry *entry = usable_entry(set, question, may_block);

	if (entry) {
		entry->last_use = ++set->uses;
		*answer = entry->answer;
	}
	pthread_mutex_unlock(&set->lock);
	return entry != NULL;
}

void export_names_expire(void)
{
	for (struct set *set = sets; set < sets + SETS; set++) {
		pthread_mutex_lock(&set->lock);
		for (size_t way = 0; way < WAYS; way++)
			if (set->entries[way])
				set->entries[way]->fresh_until = 0;
		pthread_mutex_unlock(&set->lock);
	}
}

void export_names_use(const struct export_resolver *replacement)
{
	for (struct set *set = sets; set < sets + SETS; set++)
		for (size_t way = 0; way < WAYS; way++)
			free_entry(&set->entries[way]);
	resolver = replacement;
}

const struct export_resolver *export_names_resolver(void)
{
	return resolver;
}
