#include "server/handles/attach.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/text.h"

/*
 * A volume's `filesystem` text is one of:
 *
 *	IDENTITY			an export's own filesystem
 *	fsid=OPTION/TYPE/SUBVOLUME/INODE	the same, with the fsid= option in place of its UUID
 *	IDENTITY/SUBVOLUME/INODE	a mount below the export, at any path
 *	IDENTITY/SUBVOLUME/INODE@PATH	a mount that only its path distinguishes
 */
#define NAMED_PREFIX "fsid="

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

static uint64_t fsid_of(const struct volume *volume)
{
	char name[EXPORT_FSID_MAX] = "";
	uint64_t number;

	if (is_named(volume))
		sscanf(volume->filesystem, NAMED_PREFIX "%32[^/]", name);
	return text_to_number(name, &number) ? number : volume->digest;
}

static enum fsal_error connect_volume(struct handles *handles, struct volume *volume,
				      const char *path, const struct fsal_probe *probe)
{
	struct fsal_volume_config config = { path, probe->identity, volume->number,
					     fsid_of(volume) };
	struct fsal_volume *files;
	enum fsal_error error = fsal_attach(handles->backend, &config, &files);

	if (!error)
		volume->files = files;
	return error;
}

static enum fsal_error attach_as(struct handles *handles, const char *export_path,
				 const char *filesystem, const char *path,
				 const struct fsal_probe *probe, struct location *root)
{
	struct volume *volume = volumes_record(handles->volumes, export_path, filesystem, path);
	enum fsal_error error = volume ? connect_volume(handles, volume, path, probe) : FSAL_IO;
	struct fsal_entry entry;

	if (error)
		return error;
	*root = (struct location){ .volume = volume, .files = volume->files };
	error = fsal_root(root->files, &entry);
	if (!error)
		root->id = entry.id;
	return error;
}

enum fsal_error attach_export(struct handles *handles, const char *export_path, const char *fsid,
			      struct location *root)
{
	struct fsal_probe probe;
	enum fsal_error error = fsal_probe(handles->backend, export_path, &probe);

	if (error)
		return error;

	char *filesystem =
		fsid[0] ? named_text(fsid, strlen(fsid), &probe) : must_strdup(probe.identity);

	error = attach_as(handles, export_path, filesystem, export_path, &probe, root);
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

/* Gives FSAL_STALE if the volume is not at `path`, or FSAL_TRY_LATER if resources are short. */
static enum fsal_error look_at(const struct handles *handles, const struct volume *volume,
			       const char *path, struct fsal_probe *probe)
{
	enum fsal_error error = fsal_probe(handles->backend, path, probe);

	if (error)
		return error == FSAL_TRY_LATER ? error : FSAL_STALE;

	char *filesystem = text_like(volume, path, probe);
	bool same = strcmp(filesystem, volume->filesystem) == 0 &&
		    (probe->is_mount_point || !volume->is_submount);

	free(filesystem);
	return same ? FSAL_OK : FSAL_STALE;
}

/* A disk and its clone have one UUID, and must not be taken for each other. */
static bool has_same_uuid_attached(struct handles *handles, const char *export_path,
				   const char *filesystem, const char *path)
{
	const struct volume *known = volumes_find(handles->volumes, export_path, filesystem);
	struct fsal_probe probe;

	return known && strcmp(volume_path(known), path) != 0 &&
	       look_at(handles, known, volume_path(known), &probe) != FSAL_STALE;
}

enum fsal_error attach_submount(struct handles *handles, const char *export_path, const char *path,
				struct location *root)
{
	struct fsal_probe probe;
	enum fsal_error error = fsal_probe(handles->backend, path, &probe);

	if (error)
		return error;
	if (!probe.is_mount_point)
		return FSAL_TRY_LATER;

	char *anywhere = submount_text(&probe, NULL);
	char *here = submount_text(&probe, path);
	bool by_path = !probe.has_uuid || volumes_find(handles->volumes, export_path, here) ||
		       has_same_uuid_attached(handles, export_path, anywhere, path);

	error = attach_as(handles, export_path, by_path ? here : anywhere, path, &probe, root);
	free(anywhere);
	free(here);
	return error;
}

struct mount_search {
	struct handles *handles;
	struct volume *volume;
	struct fsal_probe *probe;
	enum fsal_error result;
};

static bool try_mount(void *context, const char *path)
{
	struct mount_search *search = context;
	struct volume *volume = search->volume;
	const char *rest = path_under(volume->export_path, path);

	if (rest && rest[0])
		search->result = look_at(search->handles, volume, path, search->probe);
	if (!search->result)
		volumes_record(search->handles->volumes, volume->export_path, volume->filesystem,
			       path);
	return search->result == FSAL_STALE;
}

/* A mount moves when a directory above it is renamed. This finds and records its new path. */
static enum fsal_error search_mounts(struct handles *handles, struct volume *volume,
				     struct fsal_probe *probe)
{
	struct mount_search search = { handles, volume, probe, FSAL_STALE };
	enum fsal_error error = fsal_each_mount(handles->backend, try_mount, &search);

	return error ? error : search.result;
}

enum fsal_error attach_again(struct handles *handles, struct volume *volume)
{
	bool can_move = volume->is_submount && !strchr(volume->filesystem, '@');
	struct fsal_probe probe;
	enum fsal_error error = look_at(handles, volume, volume_path(volume), &probe);

	if (error == FSAL_STALE && can_move)
		error = search_mounts(handles, volume, &probe);
	return error ? error : connect_volume(handles, volume, volume_path(volume), &probe);
}
