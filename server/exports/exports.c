/* The table in force, and replacing it under the calls that read it. */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/stripe.h"
#include "server/exports/clients/groups.h"
#include "server/exports/clients/names.h"
#include "server/exports/internal.h"

/*
 * One table with its reader counts. A reader raises a count first, and then checks that this is
 * still the current generation. A late reader may thus touch an old generation at any time, so
 * generations are reused and never freed.
 */
struct generation {
	struct {
		alignas(STRIPE_ALIGNMENT) _Atomic int count;
	} readers[STRIPES];
	struct export_table *table;
	struct export_aliases *aliases;
	uint64_t serial;
	struct generation *next;
};

struct exports_view exports_view(struct exports *exports)
{
	for (;;) {
		struct generation *generation = exports->current;
		_Atomic int *readers = &generation->readers[stripe_index()].count;

		++*readers;
		if (generation == exports->current)
			return (struct exports_view){ generation->table, generation->aliases,
						      generation->serial, readers };
		--*readers;
	}
}

void exports_view_close(struct exports_view *view)
{
	--*view->readers;
}

static bool is_in_use(const struct exports *exports, const struct generation *generation)
{
	for (int i = 0; i < STRIPES; i++)
		if (generation->readers[i].count)
			return true;
	return generation == exports->current;
}

static void free_tables(struct generation *generation)
{
	export_table_free(generation->table);
	export_aliases_free(generation->aliases);
	generation->table = NULL;
	generation->aliases = NULL;
}

static struct generation *vacant_generation(struct exports *exports)
{
	struct generation *generation = exports->generations;

	while (generation && is_in_use(exports, generation))
		generation = generation->next;
	if (!generation) {
		generation = must(aligned_alloc(alignof(struct generation), sizeof(*generation)));
		*generation = (struct generation){ .next = exports->generations };
		exports->generations = generation;
	}
	free_tables(generation);
	return generation;
}

static void install(struct exports *exports, struct export_table *table,
		    struct export_aliases *aliases)
{
	struct generation *generation = vacant_generation(exports);

	generation->table = table;
	generation->aliases = aliases;
	generation->serial = exports->serial + 1;
	export_names_expire();
	group_cache_expire(exports->groups);
	exports->current = generation;
	exports->serial = generation->serial;
}

void exports_install(struct exports *exports, struct export_table *table,
		     struct export_aliases *aliases)
{
	pthread_mutex_lock(&exports->install_lock);
	install(exports, table, aliases);
	pthread_mutex_unlock(&exports->install_lock);
}

bool exports_replace(struct exports *exports, uint64_t serial, struct export_table *table,
		     struct export_aliases *aliases)
{
	pthread_mutex_lock(&exports->install_lock);

	bool is_current = exports->serial == serial;

	if (is_current)
		install(exports, table, aliases);
	pthread_mutex_unlock(&exports->install_lock);
	return is_current;
}

uint64_t exports_serial(const struct exports *exports)
{
	return exports->serial;
}

struct exports *exports_new(struct fsal_backend *backend, bool manage_gids)
{
	struct exports *exports = must_calloc(1, sizeof(*exports));

	exports->backend = backend;
	pthread_mutex_init(&exports->install_lock, NULL);
	pthread_mutex_init(&exports->following_lock, NULL);
	exports->groups = group_cache_new();
	exports->manages_gids = manage_gids;
	exports_install(exports, must_calloc(1, sizeof(struct export_table)), NULL);
	return exports;
}

void exports_free(struct exports *exports)
{
	if (!exports)
		return;
	for (struct generation *generation = exports->generations, *next; generation;
	     generation = next) {
		next = generation->next;
		free_tables(generation);
		free(generation);
	}
	group_cache_free(exports->groups);
	free(exports);
}

void export_aliases_free(struct export_aliases *aliases)
{
	if (!aliases)
		return;
	for (size_t i = 0; i < aliases->count; i++) {
		free(aliases->items[i].written);
		free(aliases->items[i].real);
	}
	free(aliases->items);
	free(aliases);
}

void exports_set_protections(struct exports *exports, unsigned protections)
{
	exports->protections = protections;
}

unsigned exports_protections(const struct exports *exports)
{
	return exports->protections;
}
