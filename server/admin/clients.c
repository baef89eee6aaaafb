/* The list of the clients that are active, a line for each one's export. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/admin/handlers.h"
#include "server/base/clock.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/text.h"
#include "server/exports/render.h"
#include "server/protocols/common/activity.h"
#include "server/protocols/common/nfs.h"
#include "server/protocols/mount/list.h"

enum {
	DEFAULT_SECONDS = 300
};

struct listing {
	struct lines lines;
	json_t *json;
	uint64_t now;
	uint64_t most_idle_seconds;
	const struct activity *activity; /* whose mounts are being listed */
	bool has_mount;
};

static uint64_t seconds_since(const struct listing *listing, uint64_t time)
{
	return time < listing->now ? (listing->now - time) / NS_PER_SECOND : 0;
}

/* Returns its entry in the JSON. */
static json_t *begin_line(const struct listing *listing, const struct address *client,
			  const char *path, const char *version, uint64_t last_call)
{
	json_t *entry =
		must(json_pack("{s:s s:o s:s s:I}", "client", address_show(client).text, "path",
			       answer_name(path), "version", version, "seconds_since_last_call",
			       (json_int_t)seconds_since(listing, last_call)));

	fprintf(listing->lines.out, "%s ", address_show(client).text);
	export_write_word(listing->lines.out, path);
	fprintf(listing->lines.out, " vers=%s", version);
	json_array_append_new(listing->json, entry);
	return entry;
}

static void end_line(const struct listing *listing, uint64_t last_call)
{
	fprintf(listing->lines.out, " last=%" PRIu64 "s\n", seconds_since(listing, last_call));
}

static void list_activity(const struct listing *listing, const char *path)
{
	const struct activity *activity = listing->activity;

	begin_line(listing, &activity->client, path, activity->version == 2 ? "2" : "3",
		   activity->last_call);
	end_line(listing, activity->last_call);
}

static bool list_mount(void *context, const struct address *client, struct span path)
{
	struct listing *listing = context;

	if (!address_same_host(client, &listing->activity->client))
		return true;

	char *tidy = nfs_tidy_path(path);

	if (path_under(listing->activity->export_path, tidy)) {
		list_activity(listing, tidy);
		listing->has_mount = true;
	}
	free(tidy);
	return true;
}

static int compare_uses(const struct activity *a, const struct activity *b)
{
	int order = memcmp(&a->client.ip, &b->client.ip, sizeof(a->client.ip));

	if (!order)
		order = strcmp(a->export_path, b->export_path);
	return order ? order : (int)a->version - (int)b->version;
}

static int latest_first(const void *one, const void *other)
{
	const struct activity *a = one;
	const struct activity *b = other;
	int order = compare_uses(a, b);

	return order ? order : (a->last_call < b->last_call) - (a->last_call > b->last_call);
}

/* An export has a row for each of its filesystems. Mounts are known only since the daemon's start.
 */
static void list_older_versions(struct listing *listing, struct mount_list *mounts)
{
	struct activity *all = activity_list();
	size_t count = 0;

	while (all[count].export_path)
		count++;
	qsort(all, count, sizeof(*all), latest_first);
	for (size_t i = 0; i < count; i++) {
		if ((i && !compare_uses(&all[i], &all[i - 1])) ||
		    seconds_since(listing, all[i].last_call) >= listing->most_idle_seconds)
			continue;
		listing->activity = &all[i];
		listing->has_mount = false;
		mount_list_each(mounts, list_mount, listing);
		if (!listing->has_mount)
			list_activity(listing, all[i].export_path);
	}
	free(all);
}

/* One that still holds something is listed however long it has been silent. */
static void list_version_4(void *context, const struct nfs4_listed_client *client)
{
	static const char *const versions[] = { "4.0", "4.1", "4.2" };
	const struct listing *listing = context;
	const struct lease_identity *identity = client->identity;
	const char *lease = client->has_lapsed ? "lapsed" : "current";

	if (seconds_since(listing, client->last_call) >= listing->most_idle_seconds &&
	    client->has_lapsed && !client->opens && !client->delegations)
		return;

	json_t *entry = begin_line(listing, &identity->address, client->path,
				   versions[identity->minor_version % COUNT_OF(versions)],
				   client->last_call);

	json_object_update_new(entry, json_pack("{s:i s:i s:s s:o}", "opens", (int)client->opens,
						"delegations", (int)client->delegations, "lease",
						lease, "name", answer_name(identity->name)));
	fprintf(listing->lines.out, " opens=%u delegations=%u lease=%s name=", client->opens,
		client->delegations, lease);
	export_write_word(listing->lines.out, identity->name[0] ? identity->name : "-");
	end_line(listing, client->last_call);
}

json_t *command_clients(struct daemon *daemon, const char *const *arguments)
{
	struct listing listing = { .now = clock_now(), .most_idle_seconds = DEFAULT_SECONDS };

	if (arguments[0] && (!text_to_number(arguments[0], &listing.most_idle_seconds) ||
			     !listing.most_idle_seconds))
		return answer_misuse(must_format(
			"\"%s\" is no number of seconds: give a whole one, from 1", arguments[0]));
	listing.json = must(json_array());
	lines_open(&listing.lines);
	list_older_versions(&listing, daemon->mountd.mounts);
	nfs4_each_client(daemon->nfs4, list_version_4, &listing);
	return answer_with_json(lines_close(&listing.lines), listing.json);
}
