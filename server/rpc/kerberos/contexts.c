/*
 * The table of contexts. They are kept in the live state too: a Linux client whose context is
 * refused repeats its call under a new xid, which no cache could recognise.
 */
#include <assert.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/counters.h"
#include "server/base/memory.h"
#include "server/rpc/kerberos/internal.h"

enum {
	CONTEXTS_MAX = 4096,
	CONTEXTS_OF_ONE_PRINCIPAL = 256,
};

/* For so long, a context that has expired still gets the replies to its retries. */
#define RETRY_TIME (600 * NS_PER_SECOND)

static_assert(sizeof(struct context_facts) == 40, "the format is fixed");

static struct store *store_of(const struct context *context)
{
	return context->kerberos->config.store;
}

static void delete_copy(gss_ctx_id_t copy)
{
	gss_delete_sec_context(&(OM_uint32){ 0 }, &copy, GSS_C_NO_BUFFER);
}

void context_release(struct context *context)
{
	if (!context || --context->references)
		return;
	while (context->idle_count)
		delete_copy(context->idle_copies[--context->idle_count]);
	sodium_memzero(context->exported.value, context->exported.length);
	free(context->exported.value);
	pthread_mutex_destroy(&context->lock);
	free(context);
}

struct context *context_find(struct kerberos *kerberos, struct span handle)
{
	uint64_t halves[2];

	if (handle.length != sizeof(halves))
		return NULL;
	memcpy(halves, handle.data, sizeof(halves));

	struct hash_shard *shard = hash_lock(&kerberos->contexts, halves[0]);
	struct context *context = (struct context *)hash_first(shard, halves[0]);

	if (context && context->facts.handle[1] == halves[1])
		context->references++;
	else
		context = NULL;
	hash_unlock(shard);
	return context;
}

/* Needs the table's lock. */
static void take_out(struct context *context)
{
	hash_remove(&context->kerberos->contexts, &context->entry);
	context->kerberos->context_count--;
	pthread_mutex_lock(&context->lock);
	store_drop(store_of(context), &context->record);
	pthread_mutex_unlock(&context->lock);
	context_release(context);
}

void context_remove(struct context *context)
{
	struct kerberos *kerberos = context->kerberos;

	pthread_mutex_lock(&kerberos->lock);

	struct context *listed = context_find(
		kerberos, (struct span){ context->facts.handle, sizeof(context->facts.handle) });

	if (listed)
		take_out(context);
	pthread_mutex_unlock(&kerberos->lock);
	context_release(listed);
}

static bool expires_by(void *time, struct hash_entry *entry)
{
	return ((const struct context *)entry)->facts.expiry + RETRY_TIME <=
	       *(const uint64_t *)time;
}

static void remove_expired(struct kerberos *kerberos, uint64_t time)
{
	pthread_mutex_lock(&kerberos->lock);

	struct hash_entry **expired = hash_gather(&kerberos->contexts, expires_by, &time);

	for (struct hash_entry **each = expired; *each; each++)
		take_out((struct context *)*each);
	pthread_mutex_unlock(&kerberos->lock);
	free(expired);
}

void kerberos_expire(struct kerberos *kerberos)
{
	if (kerberos->context_count)
		remove_expired(kerberos, clock_now());
}

void contexts_clear(struct kerberos *kerberos)
{
	remove_expired(kerberos, UINT64_MAX);
	hash_clear(&kerberos->contexts);
}

unsigned kerberos_context_count(const struct kerberos *kerberos)
{
	return kerberos->context_count;
}

struct census {
	uint64_t principal;
	unsigned own_count;
	unsigned unproved_count;
	struct context *oldest_unproved;
	struct context *own_oldest;
	struct context *oldest;
};

static void count_context(void *argument, struct hash_entry *entry)
{
	struct context *context = (struct context *)entry;
	struct census *census = argument;

	if (!census->oldest || context->last_used < census->oldest->last_used)
		census->oldest = context;
	if (context->facts.principal != census->principal)
		return;
	census->own_count++;
	if (!census->own_oldest || context->last_used < census->own_oldest->last_used)
		census->own_oldest = context;
	if (context->is_proved)
		return;
	census->unproved_count++;
	if (!census->oldest_unproved || context->last_used < census->oldest_unproved->last_used)
		census->oldest_unproved = context;
}

/* Needs the table's lock. A client whose context has gone establishes another by itself. */
static void make_room(struct kerberos *kerberos, uint64_t principal)
{
	struct census census = { .principal = principal };

	if (kerberos->context_count < CONTEXTS_OF_ONE_PRINCIPAL)
		return;
	hash_each(&kerberos->contexts, count_context, &census);

	/* Anyone can repeat a recorded INIT, which must not push out the contexts in use. */
	if (census.unproved_count >= CONTEXTS_OF_ONE_PRINCIPAL / 2)
		census.own_oldest = census.oldest_unproved;

	struct context *victim = census.own_count >= CONTEXTS_OF_ONE_PRINCIPAL ? census.own_oldest
				 : kerberos->context_count >= CONTEXTS_MAX     ? census.oldest
									       : NULL;

	if (victim) {
		counter_add(COUNT_GSS_EVICTIONS);
		take_out(victim);
	}
}

static struct context *context_new(struct kerberos *kerberos, const struct context_facts *facts,
				   const void *token, size_t length)
{
	struct context *context = must_malloc(sizeof(*context));

	*context = (struct context){
		.references = 1,
		.kerberos = kerberos,
		.facts = *facts,
		.exported = { length, memcpy(must_malloc(length), token, length) },
		.last_used = clock_now(),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	return context;
}

static void put_in(struct context *context)
{
	struct kerberos *kerberos = context->kerberos;

	pthread_mutex_lock(&kerberos->lock);
	make_room(kerberos, context->facts.principal);
	hash_add(&kerberos->contexts, &context->entry, context->facts.handle[0]);
	kerberos->context_count++;
	pthread_mutex_unlock(&kerberos->lock);
}

/* A context that finds no room in the live state works until the next restart. */
struct context *context_add(struct kerberos *kerberos, struct context_facts facts,
			    gss_ctx_id_t established)
{
	gss_buffer_desc token = GSS_C_EMPTY_BUFFER;
	OM_uint32 minor;

	if (GSS_ERROR(gss_export_sec_context(&minor, &established, &token))) {
		delete_copy(established);
		return NULL;
	}
	randombytes_buf(facts.handle, sizeof(facts.handle));

	struct context *context = context_new(kerberos, &facts, token.value, token.length);

	store_try_put(
		store_of(context), &context->record,
		&(struct store_content){ STORE_PARTS(STORE_GSS_CONTEXT, { &facts, sizeof(facts) },
						     { token.value, token.length }),
					 .word_count = WINDOW_WORDS });
	sodium_memzero(token.value, token.length);
	gss_release_buffer(&minor, &token);
	context->references++;
	put_in(context);
	return context;
}

static bool take_saved(void *kerberos, struct store_record *record)
{
	struct context_facts facts;

	if (!store_take(record, &facts, sizeof(facts)) || !record->length ||
	    record->word_count != WINDOW_WORDS)
		return false;

	struct context *context = context_new(kerberos, &facts, record->bytes, record->length);

	context->record = record->ref;
	context->is_proved = true;
	for (unsigned i = 0; i < WINDOW_WORDS; i++)
		context->window.words[i] = store_word(record, i);

	/* Making a copy reads krb5.conf, which an event loop should not have to wait for. */
	context_give_back(context, context_borrow(context));
	put_in(context);
	return true;
}

void kerberos_restore(struct kerberos *kerberos)
{
	store_restore(kerberos->config.store, STORE_GSS_CONTEXT, take_saved, kerberos);
}

/*
 * The highest number is saved first, so that a kill in between cannot let an old number in again.
 */
bool context_admit(struct context *context, uint32_t sequence)
{
	pthread_mutex_lock(&context->lock);

	struct window before = context->window;
	bool is_new = window_admit(&context->window, sequence);

	for (unsigned i = 0; i < WINDOW_WORDS; i++)
		if (context->window.words[i] != before.words[i])
			store_set_word(store_of(context), context->record, i,
				       context->window.words[i]);
	pthread_mutex_unlock(&context->lock);
	return is_new;
}

/*
 * The copies number their tokens alike, which does no harm: RFC 2203 (5.2.2) turns that check off.
 */
gss_ctx_id_t context_borrow(struct context *context)
{
	pthread_mutex_lock(&context->lock);

	gss_ctx_id_t copy = context->idle_count ? context->idle_copies[--context->idle_count]
						: GSS_C_NO_CONTEXT;

	pthread_mutex_unlock(&context->lock);
	if (copy == GSS_C_NO_CONTEXT)
		gss_import_sec_context(&(OM_uint32){ 0 }, &context->exported, &copy);
	return copy;
}

void context_give_back(struct context *context, gss_ctx_id_t copy)
{
	if (copy == GSS_C_NO_CONTEXT)
		return;
	pthread_mutex_lock(&context->lock);

	bool is_kept = context->idle_count < IDLE_COPIES_MAX;

	if (is_kept)
		context->idle_copies[context->idle_count++] = copy;
	pthread_mutex_unlock(&context->lock);
	if (!is_kept)
		delete_copy(copy);
}
