/* The check that every call's handle passes. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "server/base/disks.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/handles/attach.h"

struct handles *handles_new(const struct state_dir *state_dir, struct fsal_backend *backend,
			    struct exports *exports)
{
	struct handles *handles = must_calloc(1, sizeof(*handles));
	bool state_is_new = !state_dir_has(state_dir, VOLUMES_FILE) &&
			    !state_dir_has(state_dir, STATE_REPLIES_FILE);

	handles->backend = backend;
	handles->exports = exports;
	if (handle_key_load(state_dir, state_is_new, &handles->key))
		handles->volumes = volumes_load(state_dir, backend);
	if (handles->volumes)
		handles->awaited = awaited_load(state_dir, backend, handles->volumes);
	if (handles->awaited)
		return handles;
	handles_free(handles);
	return NULL;
}

void handles_free(struct handles *handles)
{
	if (!handles)
		return;
	awaited_free(handles->awaited);
	volumes_free(handles->volumes);
	free(handles);
}

enum fsal_error handles_decode(const struct handles *handles, const struct export_caller *caller,
			       const struct handle *handle, struct location *location)
{
	struct handle_content content;

	if (!handle_decode(handle->bytes, handle->length, &content))
		return FSAL_BAD_HANDLE;

	struct volume *volume = volumes_by_number(handles->volumes, content.volume);

	/* STALE, because a client recovers from that by mounting again. */
	if (!volume ||
	    !handle_is_genuine(&handles->key, handle->bytes, handle->length, volume->digest)) {
		log_limited("refused %s: its handle was not issued with this state directory: "
			    "mount again",
			    address_show(caller->address).text);
		return FSAL_STALE;
	}
	*location = (struct location){ .volume = volume, .files = volume->files, .id = content.id };
	return FSAL_OK;
}

void handles_issue(const struct handles *handles, const struct location *location,
		   struct handle *handle)
{
	struct handle_content content = { location->volume->number, location->id };

	handle_encode(&handles->key, &content, location->volume->digest, handle);
}

/* If a submount now has an export of its own, that export decides, as it would for a new handle. */
static struct export_decision decide_volume(const struct handles *handles,
					    const struct export_table *table,
					    const struct volume *volume,
					    const struct export_caller *caller,
					    enum export_purpose purpose)
{
	struct export_decision outer = exports_decide(
		handles->exports, export_table_find(table, volume->export_path), caller, purpose);

	if (!volume->is_submount || !outer.rule || !outer.rule->options.crossmnt)
		return outer;

	for (const struct export_entry *entry = export_table_innermost(table, volume_path(volume));
	     entry && entry > outer.entry; entry = export_table_outer(table, entry)) {
		if (!volumes_have_mount(handles->volumes, volume->export_path, entry->path))
			continue;

		struct export_decision own =
			exports_decide(handles->exports, entry, caller, purpose);

		if (own.verdict != EXPORT_CLIENT_NOT_LISTED)
			return own;
	}
	return outer;
}

static bool is_hidden(const struct volume *volume, const struct export_decision *decision)
{
	return volume->is_submount && !decision->rule->options.crossmnt &&
	       strcmp(decision->entry->path, volume_path(volume)) != 0;
}

/*
 * A handle that is refused only because a disk is absent or hangs must not go stale. That is so
 * where `mountpoint` fails, and may be so where the disk holds a link in an export's path.
 */
static enum fsal_error refuse(const struct export_table *table,
			      const struct export_decision *decision,
			      const struct export_caller *caller, const struct volume *volume)
{
	bool is_unmounted = decision->verdict == EXPORT_NOT_MOUNTED;
	bool is_unresolved = decision->verdict == EXPORT_NOT_EXPORTED && table->unresolved_count;
	const char *absent = is_unmounted || is_unresolved ? awaited_absent_disk_of(volume) : NULL;

	if (absent)
		return handles_wait_for_disk(absent);
	if (is_unresolved && disk_is_silent(disk_of_path(volume_path(volume))))
		return FSAL_TRY_LATER;

	enum fsal_error error = exports_refuse(
		decision, caller, decision->entry ? decision->entry->path : volume->export_path);

	return is_unmounted && !volume->declared_gone ? FSAL_TRY_LATER : error;
}

/* The volume's export may be missing only because a link to it is newer than the last reload. */
static enum fsal_error look_for_export(struct handles *handles, const struct export_caller *caller,
				       const struct volume *volume, struct exports_view *view)
{
	if (!view->table->unresolved_count || export_table_find(view->table, volume->export_path))
		return FSAL_OK;
	if (caller->nowait)
		return FSAL_WOULD_BLOCK;
	exports_view_close(view);
	exports_follow_new_links(handles->exports);
	*view = exports_view(handles->exports);
	return FSAL_OK;
}

enum fsal_error handles_check(struct handles *handles, const struct export_caller *caller,
			      enum export_purpose purpose, struct location *location,
			      struct export_grant *grant)
{
	struct volume *volume = location->volume;
	struct exports_view view = exports_view(handles->exports);
	enum fsal_error error = look_for_export(handles, caller, volume, &view);

	if (error) {
		exports_view_close(&view);
		return error;
	}

	struct export_decision decision =
		decide_volume(handles, view.table, volume, caller, purpose);

	if (decision.verdict == EXPORT_ADMITTED)
		decision.verdict =
			exports_check_mountpoint(handles->exports, decision.rule, caller->nowait);
	if (decision.verdict == EXPORT_ADMITTED) {
		location->hidden = is_hidden(volume, &decision);
		error = export_grant_init(grant, handles->exports, &view, decision.rule, caller);
	} else {
		error = refuse(view.table, &decision, caller, volume);
	}
	exports_view_close(&view);
	if (error)
		return error;
	if (volume->async != grant->options.async)
		volume->async = grant->options.async;
	if (!location->hidden)
		return FSAL_OK;
	grant->writable = false;
	return purpose == EXPORT_TO_CHANGE ? handles_refuse_hidden(handles, caller, location)
					   : FSAL_OK;
}

enum fsal_error handles_refuse_hidden(struct handles *handles, const struct export_caller *caller,
				      const struct location *location)
{
	if (caller->nowait)
		return FSAL_WOULD_BLOCK;

	struct exports_view view = exports_view(handles->exports);
	const struct export_entry *entry =
		export_table_find(view.table, location->volume->export_path);
	struct export_decision decision =
		exports_decide(handles->exports, entry, caller, EXPORT_TO_PROBE);

	if (decision.verdict == EXPORT_ADMITTED)
		decision.verdict = EXPORT_MOUNT_NOT_CROSSED;
	exports_refuse(&decision, caller, handles_path_of(location));
	exports_view_close(&view);
	return FSAL_ACCES;
}

enum fsal_error handles_connect(struct handles *handles, const struct export_caller *caller,
				struct location *location)
{
	const char *export_path = location->volume->export_path;
	struct exports_view view = exports_view(handles->exports);
	struct export_decision decision = exports_decide_root(
		handles->exports, export_table_find(view.table, export_path), caller);
	enum fsal_error error = refuse(view.table, &decision, caller, location->volume);

	exports_view_close(&view);
	if (error)
		return error;
	error = attach_again(handles, caller, location);
	if (!error)
		error = attach_commit(handles, location->volume);
	if (error == FSAL_STALE)
		log_limited("refused %s at %s: the filesystem that it mounted is not there: mount "
			    "that again here, or mount again on the client",
			    address_show(caller->address).text, handles_path_of(location));
	location->files = location->volume->files;
	return error;
}

struct handle_hint handles_hint(const struct handles *handles, const void *bytes, size_t length)
{
	struct handle_content content;
	const struct volume *volume = handle_decode(bytes, length, &content)
					      ? volumes_by_number(handles->volumes, content.volume)
					      : NULL;
	const struct fsal_volume *files = volume ? volume->files : NULL;

	if (!files)
		return (struct handle_hint){
			.filesystem = volume ? disk_of_path(volume_path(volume)) : 0
		};
	return (struct handle_hint){ volume->disk, fsal_has(files, FSAL_CAN_NOWAIT),
				     volume->async };
}

const char *handles_export_of(const struct location *location)
{
	return location->volume->export_path;
}

uint64_t handles_disk_of(const struct location *location)
{
	return location->files ? location->volume->disk
			       : disk_of_path(volume_path(location->volume));
}

/* This is the signature of a handle that names no file, and so tells nothing of the key. */
uint64_t handles_server_id(const struct handles *handles)
{
	struct handle handle;

	handle_encode(&handles->key, &(struct handle_content){ 0 }, 0, &handle);
	return XXH3_64bits(handle.bytes, handle.length);
}

void handles_derive_secret(const struct handles *handles, uint8_t *secret, size_t size)
{
	static const uint8_t purpose[] = "client names";

	crypto_generichash(secret, size, purpose, sizeof(purpose), handles->key.bytes,
			   sizeof(handles->key.bytes));
}

const char *handles_path_of(const struct location *location)
{
	return volume_path(location->volume);
}

bool handles_is_submount(const struct location *location)
{
	return location->volume->is_submount;
}

struct traffic_row *handles_traffic_of(const struct location *location)
{
	struct volume *volume = location->volume;

	if (!volume->traffic)
		volume->traffic =
			traffic_hold(BY_EXPORT, volume->export_path, strlen(volume->export_path));
	return volume->traffic;
}
