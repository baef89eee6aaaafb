#include "server/exports/rule_index.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/exports/clients/client.h"
#include "server/exports/clients/names.h"

#define NONE SIZE_MAX

enum {
	/* With more rules by name than this, the result for each client is kept for a while. */
	FEW_NAMES = 16,
	RESULTS = 1024,
};

struct result {
	struct address peer;
	uint64_t until;
	size_t position;
};

/* The addresses and networks that have one length of prefix. */
struct prefix {
	struct in6_addr mask;
	unsigned bits;
};

struct rule_index {
	size_t *slots; /* a hash table with linear probing, of positions or NONE */
	size_t slot_mask;
	struct prefix *prefixes;
	size_t prefix_count;
	size_t *by_name; /* the positions of the rules that are not for an address or a network */
	size_t by_name_count;

	pthread_mutex_t lock; /* a leaf: guards `results` */
	struct result *results; /* NULL with few names */
};

struct rule_index *rule_index_new(size_t most)
{
	struct rule_index *index = must_calloc(1, sizeof(*index));
	size_t size = 2;

	while (size < 2 * most)
		size *= 2;
	index->slots = memset(must_calloc(size, sizeof(size_t)), 0xff, size * sizeof(size_t));
	index->slot_mask = size - 1;
	pthread_mutex_init(&index->lock, NULL);
	return index;
}

void rule_index_free(struct rule_index *index)
{
	if (!index)
		return;
	free(index->slots);
	free(index->prefixes);
	free(index->by_name);
	free(index->results);
	free(index);
}

static bool is_numeric(const struct export_client *client)
{
	return client->kind == EXPORT_CLIENT_ADDRESS || client->kind == EXPORT_CLIENT_NETWORK;
}

static size_t hash_of_network(const struct in6_addr *ip, const struct in6_addr *mask)
{
	uint32_t words[4];

	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = ip->s6_addr32[i] & mask->s6_addr32[i];
	return (size_t)XXH3_64bits(words, sizeof(words));
}

static size_t hash_of(const struct export_client *client)
{
	char lower[sizeof(client->text)];
	size_t length = 0;

	if (is_numeric(client))
		return hash_of_network(&client->network.base.ip, &client->network.mask);
	for (; client->text[length]; length++)
		lower[length] = (char)tolower((unsigned char)client->text[length]);
	return (size_t)XXH3_64bits(lower, length);
}

static void add_prefix(struct rule_index *index, const struct network *network)
{
	for (size_t i = 0; i < index->prefix_count; i++)
		if (index->prefixes[i].bits == network->bits)
			return;
	index->prefixes =
		must_resize(index->prefixes, index->prefix_count + 1, sizeof(struct prefix));
	index->prefixes[index->prefix_count++] = (struct prefix){ network->mask, network->bits };
}

void rule_index_add(struct rule_index *index, const struct export_rule *rules, size_t position)
{
	const struct export_client *client = rules[position].client;
	size_t slot = hash_of(client);

	while (index->slots[slot & index->slot_mask] != NONE)
		slot++;
	index->slots[slot & index->slot_mask] = position;
	if (is_numeric(client)) {
		add_prefix(index, &client->network);
		return;
	}
	index->by_name = must_resize(index->by_name, index->by_name_count + 1, sizeof(size_t));
	index->by_name[index->by_name_count++] = position;
	if (index->by_name_count > FEW_NAMES && !index->results)
		index->results = must_calloc(RESULTS, sizeof(*index->results));
}

const struct export_rule *rule_index_same(const struct rule_index *index,
					  const struct export_rule *rules,
					  const struct export_client *client)
{
	size_t position;

	for (size_t slot = hash_of(client);
	     (position = index->slots[slot & index->slot_mask]) != NONE; slot++)
		if (export_client_same(rules[position].client, client))
			return &rules[position];
	return NULL;
}

/* Finds the first network around the address whose prefix is shorter than `bits_below`. */
static size_t first_containing(const struct rule_index *index, const struct export_rule *rules,
			       const struct address *address, unsigned bits_below)
{
	size_t first = NONE;
	size_t position;

	for (const struct prefix *prefix = index->prefixes;
	     prefix && prefix < index->prefixes + index->prefix_count; prefix++) {
		for (size_t slot = hash_of_network(&address->ip, &prefix->mask);
		     (position = index->slots[slot & index->slot_mask]) != NONE; slot++) {
			const struct export_client *client = rules[position].client;

			if (position < first && is_numeric(client) &&
			    client->network.bits < bits_below &&
			    network_contains(&client->network, address))
				first = position;
		}
	}
	return first;
}

const struct export_rule *rule_index_shadowing(const struct rule_index *index,
					       const struct export_rule *rules,
					       const struct export_client *client)
{
	size_t position = client->kind == EXPORT_CLIENT_NETWORK
				  ? first_containing(index, rules, &client->network.base,
						     client->network.bits)
				  : NONE;

	return position == NONE ? NULL : &rules[position];
}

/* Lowers *position if an earlier rule matches by name. Returns false if that would block. */
static bool match_names(const struct rule_index *index, const struct export_rule *rules,
			const struct address *peer, bool may_block, size_t *position)
{
	for (size_t i = 0; i < index->by_name_count && index->by_name[i] < *position; i++) {
		enum export_match match =
			export_client_match(rules[index->by_name[i]].client, peer, may_block);

		if (match == EXPORT_MATCH_WOULD_BLOCK)
			return false;
		if (match == EXPORT_MATCH)
			*position = index->by_name[i];
	}
	return true;
}

static bool match_many_names(struct rule_index *index, const struct export_rule *rules,
			     const struct address *peer, bool may_block, size_t *position)
{
	struct result *kept = &index->results[XXH3_64bits(&peer->ip, sizeof(peer->ip)) % RESULTS];
	uint64_t now = clock_now();

	pthread_mutex_lock(&index->lock);
	struct result result = *kept;
	pthread_mutex_unlock(&index->lock);

	if (now < result.until && address_same_host(&result.peer, peer) &&
	    result.peer.scope == peer->scope) {
		*position = result.position;
		return true;
	}
	if (!match_names(index, rules, peer, may_block, position))
		return false;
	pthread_mutex_lock(&index->lock);
	*kept = (struct result){ *peer, now + EXPORT_NAMES_RETRY_SECONDS * NS_PER_SECOND,
				 *position };
	pthread_mutex_unlock(&index->lock);
	return true;
}

enum export_match rule_index_match(struct rule_index *index, const struct export_rule *rules,
				   const struct address *peer, bool may_block,
				   const struct export_rule **rule)
{
	size_t position = first_containing(index, rules, peer, NETWORK_BITS + 1);
	bool decided = index->results ? match_many_names(index, rules, peer, may_block, &position)
				      : match_names(index, rules, peer, may_block, &position);

	*rule = decided && position != NONE ? &rules[position] : NULL;
	return !decided ? EXPORT_MATCH_WOULD_BLOCK : *rule ? EXPORT_MATCH : EXPORT_NO_MATCH;
}
