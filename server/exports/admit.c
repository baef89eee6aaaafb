/* The check that every call passes: its handle, its client, and whom it acts as. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/base/path.h"
#include "server/exports/clients/groups.h"
#include "server/handles/attach.h"

static enum verdict apply_rule(const struct export_options *options, const struct caller *caller,
			       enum purpose_of_call purpose)
{
	const struct export_rights *rights = &options->rights[caller->flavor];

	if (options->unmet[0])
		return PROTECTION_LACKING;
	if (options->secure && !address_is_reserved_port(caller->address))
		return PORT_NOT_RESERVED;
	if (!rights->allowed && purpose != TO_PROBE)
		return FLAVOR_NOT_ALLOWED;
	return purpose == TO_CHANGE && !rights->writable ? READ_ONLY : ADMITTED;
}

/* `entry` may be NULL. */
struct judgement judge(const struct export_entry *entry, const struct caller *caller,
		       enum purpose_of_call purpose)
{
	struct judgement judgement = { NOT_EXPORTED, entry, NULL };

	if (!entry)
		return judgement;

	enum export_match match =
		export_match(entry, caller->address, !caller->nowait, &judgement.rule);

	if (match == EXPORT_MATCH)
		judgement.verdict = apply_rule(&judgement.rule->options, caller, purpose);
	else
		judgement.verdict = match == EXPORT_NO_MATCH ? CLIENT_NOT_LISTED : UNDECIDED;
	return judgement;
}

bool exports_list_client(struct exports *exports, const struct address *address)
{
	struct exports_view view = exports_view(exports);
	const struct export_rule *rule = NULL;

	for (size_t i = 0; i < view.table->count && !rule; i++)
		export_match(&view.table->exports[i], address, true, &rule);
	exports_view_close(&view);
	return rule != NULL;
}

bool mountpoint_holds(const struct exports *exports, const struct export_rule *rule)
{
	return !rule->mountpoint || fsal_is_mount_point(exports->backend, rule->mountpoint);
}

/* For mounting it: the client, and then the mount point. `entry` may be NULL. May block. */
struct judgement judge_entry(const struct exports *exports, const struct export_entry *entry,
			     const struct caller *caller)
{
	struct judgement judgement = judge(entry, caller, TO_PROBE);

	if (judgement.verdict == ADMITTED && !mountpoint_holds(exports, judgement.rule))
		judgement.verdict = NOT_MOUNTED;
	return judgement;
}

/* A mount that has since got an export of its own is judged by that, as it is for a new handle. */
static struct judgement judge_volume(const struct exports *exports,
				     const struct export_table *table, const struct volume *volume,
				     const struct caller *caller, enum purpose_of_call purpose)
{
	struct judgement outer =
		judge(export_table_find(table, volume->export_path), caller, purpose);

	if (!volume->is_submount || !outer.rule || !outer.rule->options.crossmnt)
		return outer;
	/* The table is sorted, so the innermost comes first. */
	for (const struct export_entry *entry = table->exports + table->count - 1;
	     entry > outer.entry; entry--) {
		if (!path_under(entry->path, volume_path(volume)) ||
		    !volumes_have_mount(exports->volumes, volume->export_path, entry->path))
			continue;

		struct judgement own = judge(entry, caller, purpose);

		if (own.verdict != CLIENT_NOT_LISTED)
			return own;
	}
	return outer;
}

/* For every call, so a yes is believed for the rest of its second. */
static enum verdict judge_mountpoint(struct exports *exports, const struct export_rule *rule,
				     bool nowait)
{
	if (!rule->mountpoint)
		return ADMITTED;

	uint64_t digest = XXH3_64bits(rule->mountpoint, strlen(rule->mountpoint));
	uint64_t sighting = digest + clock_now() / NS_PER_SECOND;
	_Atomic uint64_t *slot = &exports->seen_mounted[digest % MOUNTPOINT_SLOTS];

	if (*slot == sighting)
		return ADMITTED;
	if (nowait)
		return UNDECIDED;
	if (!mountpoint_holds(exports, rule))
		return NOT_MOUNTED;
	*slot = sighting;
	return ADMITTED;
}

static uint32_t squash(const struct exports *exports, enum fsal_principal kind, uint32_t id,
		       bool root_squash, uint32_t anonymous)
{
	return !fsal_can_act_as(exports->backend, kind, id) || (id == 0 && root_squash) ? anonymous
											: id;
}

static enum fsal_error become(const struct exports *exports, const struct caller *caller,
			      struct grant *grant)
{
	const struct export_options *options = &grant->options;
	const struct export_rights *rights = &options->rights[caller->flavor];
	struct fsal_context *context = &grant->context;
	const uint32_t *claimed = caller->groups;
	uint32_t *groups = grant->few_groups;

	*context = (struct fsal_context){ options->anonuid, options->anongid,
					  .waives_durability = options->async,
					  .nowait = caller->nowait };
	if (caller->flavor == EXPORT_AUTH_NONE || rights->all_squash || !rights->allowed)
		return FSAL_OK;

	context->uid =
		squash(exports, FSAL_USER, caller->uid, rights->root_squash, options->anonuid);
	context->gid =
		squash(exports, FSAL_GROUP, caller->gid, rights->root_squash, options->anongid);
	context->group_count = caller->group_count;
	if (exports->groups) {
		grant->many_groups = group_cache_get(exports->groups, caller->uid, caller->nowait,
						     &context->group_count);
		if (!grant->many_groups)
			return FSAL_WOULD_BLOCK;
		claimed = groups = grant->many_groups;
	}
	for (uint32_t i = 0; i < context->group_count; i++)
		groups[i] = squash(exports, FSAL_GROUP, claimed[i], rights->root_squash,
				   options->anongid);
	context->groups = groups;
	return FSAL_OK;
}

static enum fsal_error read_handle(const struct exports *exports, const struct caller *caller,
				   const uint8_t *bytes, size_t length, struct place *place)
{
	struct handle_content content;

	if (!handle_decode(bytes, length, &content))
		return FSAL_BAD_HANDLE;

	struct volume *volume = volumes_by_number(exports->volumes, content.volume);

	/* STALE, because a client recovers from that by mounting again. */
	if (!volume || !handle_is_genuine(&exports->key, bytes, length, volume->digest)) {
		log_limited("refused %s: its handle was not issued with this state directory: "
			    "mount again",
			    address_show(caller->address).text);
		return FSAL_STALE;
	}
	*place = (struct place){ .volume = volume, .files = volume->files, .id = content.id };
	return FSAL_OK;
}

enum fsal_error exports_admit(struct exports *exports, const struct caller *caller,
			      const void *handle, size_t length, enum purpose_of_call purpose,
			      struct grant *grant)
{
	enum fsal_error error = read_handle(exports, caller, handle, length, &grant->place);

	grant->many_groups = NULL;
	if (error)
		return error;

	const struct volume *volume = grant->place.volume;
	struct exports_view view = exports_view(exports);
	struct judgement judgement = judge_volume(exports, view.table, volume, caller, purpose);

	if (judgement.verdict == ADMITTED)
		judgement.verdict = judge_mountpoint(exports, judgement.rule, caller->nowait);
	if (judgement.verdict == ADMITTED) {
		grant->options = judgement.rule->options;
		grant->place.veiled = volume->is_submount && !grant->options.crossmnt &&
				      strcmp(judgement.entry->path, volume_path(volume)) != 0;
	} else {
		error = refuse(&judgement, caller,
			       judgement.entry ? judgement.entry->path : volume->export_path);
	}
	exports_view_close(&view);
	if (error)
		return error;

	grant->writable = grant->options.rights[caller->flavor].writable && !grant->place.veiled;
	if (grant->place.veiled && purpose == TO_CHANGE)
		return exports_refuse_veiled(exports, caller, &grant->place);
	return become(exports, caller, grant);
}

void grant_release(struct grant *grant)
{
	free(grant->many_groups);
	grant->many_groups = NULL;
}

enum fsal_error exports_connect(struct exports *exports, const struct caller *caller,
				struct place *place)
{
	const char *export_path = place->volume->export_path;
	struct exports_view view = exports_view(exports);
	struct judgement judgement =
		judge_entry(exports, export_table_find(view.table, export_path), caller);
	enum fsal_error error = refuse(&judgement, caller, export_path);

	exports_view_close(&view);
	if (error)
		return error;
	error = attach_again(exports, place->volume);
	if (error == FSAL_STALE)
		log_limited("refused %s at %s: the filesystem that it mounted is not there: mount "
			    "that again here, or mount again on the client",
			    address_show(caller->address).text, volume_path(place->volume));
	place->files = place->volume->files;
	return error;
}

void exports_issue(const struct exports *exports, const struct place *place, struct handle *handle)
{
	struct handle_content content = { place->volume->number, place->id };

	handle_encode(&exports->key, &content, place->volume->digest, handle);
}

bool place_is_on_submount(const struct place *place)
{
	return place->volume->is_submount;
}

const char *place_path(const struct place *place)
{
	return volume_path(place->volume);
}

struct traffic_row *place_traffic(const struct place *place)
{
	struct volume *volume = place->volume;

	if (!volume->traffic)
		volume->traffic =
			traffic_hold(BY_EXPORT, volume->export_path, strlen(volume->export_path));
	return volume->traffic;
}
