#include "server/handles/attach.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/disks.h"
#include "server/base/memory.h"
#include "server/base/mount_table.h"
#include "server/base/text.h"

/*
 * A volume's `filesystem` text is one of:
 *
 *	IDENTITY			an export's own filesystem
 *	fsid=OPTION/TYPE/SUBVOLUME/INODE	the same, with the fsid= option in place of its UUID
 *	IDENTITY/SUBVOLUME/INODE	a mount below the export, at any path
 *	IDENTITY/SUBVOLUME/INODE@PATH	a mount that only its path distinguishes
 */

static bool is_named(const struct volume *volume)
{
	return strncmp(volume->filesystem, NAMED_PREFIX, strlen(NAMED_PREFIX)) == 0;
}

static char *submount_text(const struct fsal_probe *probe, const char *path)
{
	return must_format("%s/%" PRIu64 "/%" PRIu64 "%s%s", probe->identity, probe->root_subvolume,
			   probe->root_fileid, path ? "@" : "", path ? path : "");
}

/*
 * The filesystem type and root inode are included so that a copy of the disk matches, but the empty
 * mount point of an unmounted disk does not.
 */
static char *named_text(const char *fsid, size_t length, const struct fsal_probe *probe)
{
	return must_format(NAMED_PREFIX "%.*s/%.*s/%" PRIu64 "/%" PRIu64, (int)length, fsid,
			   (int)strcspn(probe->identity, ":"), probe->identity,
			   probe->root_subvolume, probe->root_fileid);
}

static char *export_text(const char *fsid, const struct fsal_probe *probe)
{
	return fsid[0] ? named_text(fsid, strlen(fsid), probe) : must_strdup(probe->identity);
}

/* A volume keeps the text that an earlier release gave it, since that signs its handles. */
static struct fsal_probe as_formerly(const struct fsal_probe *probe)
{
	struct fsal_probe former = *probe;

	if (probe->former_identity[0])
		memcpy(former.identity, probe->former_identity, sizeof(former.identity));
	return former;
}

static uint64_t fsid_of(const struct volume *volume)
{
	char name[EXPORT_FSID_MAX] = "";
	uint64_t number;

	if (is_named(volume))
		sscanf(volume->filesystem, NAMED_PREFIX "%32[^/]", name);
	return text_to_number(name, &number) ? number : volume->digest;
}

/* A filesystem that has been found, on behalf of a caller or of the daemon itself. */
struct finding {
	struct handles *handles;
	const struct export_caller *caller;
	bool hidden;
	struct fsal_probe probe;
};

static enum fsal_error probe_path(struct finding *finding, const char *path)
{
	if (finding->caller && !export_caller_may_touch((void *)finding->caller, path))
		return FSAL_TRY_LATER;
	return fsal_probe(finding->handles->backend, path, &finding->probe);
}

static enum fsal_error connect_volume(const struct finding *finding, struct volume *volume,
				      const char *path)
{
	struct fsal_volume_config config = { path, finding->probe.identity, volume->number,
					     fsid_of(volume) };
	struct fsal_volume *files;
	enum fsal_error error = fsal_attach(finding->handles->backend, &config, &files);

	if (error)
		return error;
	awaited_note(finding->handles->awaited, volume,
		     !finding->probe.is_volatile && (!finding->hidden || volume->awaited_at));
	volume->disk = disk_of_path(path);
	volume->files = files;
	return FSAL_OK;
}

static enum fsal_error attach_as(const struct finding *finding, const char *export_path,
				 const char *filesystem, const char *path, struct location *root)
{
	struct volume *volume =
		volumes_record(finding->handles->volumes, export_path, filesystem, path);
	enum fsal_error error = volume ? connect_volume(finding, volume, path) : FSAL_IO;
	struct fsal_entry entry;

	if (error)
		return error;
	*root = (struct location){ volume, volume->files, .hidden = finding->hidden };
	error = fsal_root(root->files, &entry);
	if (!error)
		root->id = entry.id;
	return error;
}

/* The probe comes first, because it may be what makes an automounter mount the disk. */
enum fsal_error attach_export(struct handles *handles, const struct export_caller *caller,
			      const char *export_path, const char *fsid, struct location *root)
{
	struct finding finding = { .handles = handles, .caller = caller };
	enum fsal_error error = probe_path(&finding, export_path);
	const char *bare = awaited_bare_mount_point(handles->awaited, export_path);

	if (bare || error)
		return bare ? handles_wait_for_disk(bare) : error;

	struct fsal_probe former = as_formerly(&finding.probe);
	char *earlier = export_text(fsid, &former);
	char *filesystem = export_text(fsid, &finding.probe);

	error = attach_as(&finding, export_path,
			  volumes_find(handles->volumes, export_path, earlier) ? earlier
									       : filesystem,
			  export_path, root);
	free(earlier);
	free(filesystem);
	return error;
}

/* Returns the `filesystem` text for `probe`, in the form `volume` uses. The caller frees it. */
static char *text_like(const struct volume *volume, const char *path,
		       const struct fsal_probe *probe)
{
	if (volume->is_submount)
		return submount_text(probe, strchr(volume->filesystem, '@') ? path : NULL);
	if (!is_named(volume))
		return must_strdup(probe->identity);

	const char *fsid = volume->filesystem + strlen(NAMED_PREFIX);

	return named_text(fsid, strcspn(fsid, "/"), probe);
}

static bool has_text_of(const struct volume *volume, const char *path, struct fsal_probe probe)
{
	char *filesystem = text_like(volume, path, &probe);
	bool has = strcmp(filesystem, volume->filesystem) == 0;

	free(filesystem);
	return has;
}

/* Gives FSAL_STALE if the volume is not at `path`, or FSAL_TRY_LATER if that cannot be told now. */
static enum fsal_error look_at(struct finding *finding, const struct volume *volume,
			       const char *path)
{
	enum fsal_error error = probe_path(finding, path);

	if (error)
		return error == FSAL_TRY_LATER ? error : FSAL_STALE;

	bool same = (has_text_of(volume, path, finding->probe) ||
		     has_text_of(volume, path, as_formerly(&finding->probe))) &&
		    (finding->probe.is_mount_point || !volume->is_submount);

	return same ? FSAL_OK : FSAL_STALE;
}

/* A disk and its clone have one UUID, and must not be taken for each other. */
static bool has_same_uuid_attached(struct finding other, const char *export_path,
				   const char *filesystem, const char *path)
{
	const struct volume *known = volumes_find(other.handles->volumes, export_path, filesystem);

	return known && strcmp(volume_path(known), path) != 0 &&
	       look_at(&other, known, volume_path(known)) != FSAL_STALE;
}

enum fsal_error attach_submount(struct handles *handles, const struct export_caller *caller,
				const char *export_path, const char *path, bool hidden,
				struct location *root)
{
	struct finding finding = { handles, caller, .hidden = hidden };
	enum fsal_error error = probe_path(&finding, path);

	if (error)
		return error;
	if (!finding.probe.is_mount_point)
		return FSAL_TRY_LATER;
	if (!hidden && awaited_bare_mount_point(handles->awaited, path))
		return handles_wait_for_disk(path);

	struct fsal_probe former = as_formerly(&finding.probe);
	char *anywhere = submount_text(&finding.probe, NULL);
	char *here = submount_text(&former, path);

	if (!volumes_find(handles->volumes, export_path, here)) {
		free(here);
		here = submount_text(&finding.probe, path);
	}

	bool by_path = !finding.probe.has_uuid ||
		       volumes_find(handles->volumes, export_path, here) ||
		       has_same_uuid_attached(finding, export_path, anywhere, path);

	error = attach_as(&finding, export_path, by_path ? here : anywhere, path, root);
	free(anywhere);
	free(here);
	return error;
}

/* A mount moves when a directory above it is renamed. This finds and records its new path. */
static enum fsal_error search_mounts(struct finding *finding, const struct volume *volume)
{
	struct text_list mounts = mount_table_below(volume->export_path);
	enum fsal_error result = FSAL_STALE;

	for (size_t i = 0; result && i < mounts.count; i++) {
		const char *path = mounts.items[i];
		enum fsal_error error = disk_is_silent(disk_of_path(path))
						? FSAL_TRY_LATER
						: look_at(finding, volume, path);

		if (!error)
			volumes_record(finding->handles->volumes, volume->export_path,
				       volume->filesystem, path);
		if (error != FSAL_STALE)
			result = error;
	}
	text_list_clear(&mounts);
	return result;
}

enum fsal_error attach_again(struct handles *handles, const struct export_caller *caller,
			     const struct location *location)
{
	struct finding finding = { handles, caller, .hidden = location->hidden };
	struct volume *volume = location->volume;
	bool can_move = volume->is_submount && !strchr(volume->filesystem, '@');
	enum fsal_error error = look_at(&finding, volume, volume_path(volume));

	if (error == FSAL_STALE && can_move)
		error = search_mounts(&finding, volume);
	if (!error)
		return connect_volume(&finding, volume, volume_path(volume));

	const char *absent = awaited_absent_disk_of(volume);

	return absent ? handles_wait_for_disk(absent) : error;
}

enum fsal_error attach_commit(struct handles *handles, const struct volume *volume)
{
	volumes_store(handles->volumes);
	awaited_store(handles->awaited);
	return !volume || volume->stored ? FSAL_OK : FSAL_IO;
}
