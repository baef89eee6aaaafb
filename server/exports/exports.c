/* The table in force, and replacing it under the calls that read it. */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/stripe.h"
#include "server/exports/clients/groups.h"
#include "server/exports/clients/names.h"
#include "server/exports/internal.h"
#include "server/exports/links.h"

/*
 * A reader counts itself in, and then makes sure that the generation is still the current one. So a
 * generation may be counted into at any time, and is used again rather than freed.
 */
struct generation {
	struct {
		alignas(STRIPE_ALIGNMENT) _Atomic int count;
	} readers[STRIPES];
	struct export_table *table;
	struct export_aliases *aliases;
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
						      readers };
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

static void vacate(struct generation *generation)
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
	vacate(generation);
	return generation;
}

void exports_install(struct exports *exports, struct export_table *table,
		     struct export_aliases *aliases)
{
	struct generation *generation = vacant_generation(exports);

	generation->table = table;
	generation->aliases = aliases;
	export_names_expire();
	group_cache_expire(exports->groups);
	exports->current = generation;
}

struct exports *exports_new(const struct exports_config *config)
{
	struct exports *exports = must_calloc(1, sizeof(*exports));
	bool state_is_new = !state_dir_has(config->state, VOLUMES_FILE) &&
			    !state_dir_has(config->state, STATE_REPLIES_FILE);

	exports->backend = config->backend;
	exports->groups = config->manage_gids ? group_cache_new() : NULL;
	exports_install(exports, must_calloc(1, sizeof(struct export_table)), NULL);
	if (handle_key_load(config->state, state_is_new, &exports->key))
		exports->volumes = volumes_load(config->state, config->backend);
	if (exports->volumes)
		return exports;
	exports_free(exports);
	return NULL;
}

void exports_free(struct exports *exports)
{
	if (!exports)
		return;
	for (struct generation *generation = exports->generations, *next; generation;
	     generation = next) {
		next = generation->next;
		vacate(generation);
		free(generation);
	}
	group_cache_free(exports->groups);
	volumes_free(exports->volumes);
	free(exports);
}

static char *note_real_path(const char *path, void *context)
{
	struct export_aliases *aliases = context;
	char *real = follow_links(path);

	if (real && strcmp(real, path) != 0) {
		aliases->items =
			must_resize(aliases->items, aliases->count + 1, sizeof(*aliases->items));
		aliases->items[aliases->count++] =
			(struct export_alias){ must_strdup(path), must_strdup(real) };
	}
	return real;
}

struct export_aliases *exports_resolve(struct export_table *table,
				       struct export_diagnostics *diagnostics)
{
	struct export_aliases *aliases = must_calloc(1, sizeof(*aliases));

	export_table_resolve_paths(table, note_real_path, aliases, diagnostics);
	return aliases;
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
