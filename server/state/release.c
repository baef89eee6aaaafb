/* Freeing all that a client holds, when it has restarted or an administrator clears its locks. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/base/log.h"
#include "server/state/clients.h"
#include "server/state/internal.h"

struct release {
	const struct address *address;
	const char *name;
	uint32_t boot;
	unsigned count;
	char other_name[STATE_NAME_MAX + 1]; /* of another machine with locks at that address */
};

/* A client may give its name with its domain in one place and without it in another. */
static bool names_agree(const char *a, const char *b)
{
	size_t shorter = strlen(a) < strlen(b) ? strlen(a) : strlen(b);

	return strncasecmp(a, b, shorter) == 0 && (!a[shorter] || a[shorter] == '.') &&
	       (!b[shorter] || b[shorter] == '.');
}

static bool is_to_be_freed(struct release *release, const struct holder *holder)
{
	const struct state_client_id *client = &holder->owner.client->id;

	if (holder->leased || !address_same_host(&client->address, release->address))
		return false;
	if (release->name && !names_agree(client->name, release->name) &&
	    strcmp(release->name, address_show(&client->address).text) != 0) {
		memcpy(release->other_name, client->name, sizeof(release->other_name));
		return false;
	}
	return !release->boot || holder->boot != release->boot;
}

static void release_in_file(struct state *state, struct held_file *file, void *context)
{
	struct release *release = context;
	unsigned before = release->count;

	for (struct holder *holder = LIST_FIRST(&file->holders), *next; holder; holder = next) {
		next = LIST_NEXT(holder, neighbours);
		if (is_to_be_freed(release, holder)) {
			waiters_drop_with_holder(state, file, holder);
			release->count++;
		}
	}
	if (release->count > before)
		waiters_serve(state, file, NULL);
}

unsigned locks_release(struct state *state, const struct address *address, const char *name,
		       uint32_t boot)
{
	struct release release = { address, name, boot, .count = 0 };

	if (!clients_are_known_at(&state->clients, address))
		return 0;
	file_table_each(state, address, release_in_file, &release);
	if (!release.count && release.other_name[0])
		log_limited(
			"\"%s\" at %s has restarted, but the locks from there are held by "
			"\"%s\", and stay: if that is one machine, run `shardnfsctl locks clear "
			"%s`",
			name, address_show(address).text, release.other_name,
			address_show(address).text);
	return release.count;
}

static bool holds_from(const struct lease *lease, const void *address)
{
	return lease->held && address_same_host(&lease->identity.address, address);
}

static bool revoke_leases(struct state *state, const struct address *address, unsigned *count)
{
	struct lease **leases = leases_gather(state, holds_from, address);
	bool revoked = true;

	for (struct lease **each = leases; *each; each++) {
		revoked = revoked && records_revoke(*each);
		if (revoked) {
			*count += (*each)->held;
			reaper_free_lease(*each);
		}
		lease_release(*each);
	}
	free(leases);
	return revoked;
}

/* The client may be alive, so it loses the right to reclaim before others can get its locks. */
bool locks_revoke(struct state *state, const struct address *address, unsigned *count)
{
	if (!clients_revoke(&state->clients, address))
		return false;
	*count = locks_release(state, address, NULL, 0);
	return revoke_leases(state, address, count);
}
