#include "server/exports/attach.h"

#include <inttypes.h>
#include <mntent.h>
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
 *	fsid=OPTION			the same, whichever it is: the owner has named it
 *	IDENTITY/SUBVOLUME/INODE	a mount below the export, at any path
 *	IDENTITY/SUBVOLUME/INODE@PATH	one that only its path tells from another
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

static uint64_t fsid_of(const struct volume *volume)
{
	uint64_t number;

	if (is_named(volume) && text_to_number(volume->filesystem + strlen(NAMED_PREFIX), &number))
		return number;
	return volume->digest;
}

static enum fsal_error connect_volume(struct exports *exports, struct volume *volume,
				      const char *path, const struct fsal_probe *probe)
{
	struct fsal_volume_config config = { path, probe->identity, volume->number,
					     fsid_of(volume) };
	struct fsal_volume *files;
	enum fsal_error error = fsal_attach(exports->backend, &config, &files);

	if (!error)
		volume->files = files;
	return error;
}

static enum fsal_error attach_as(struct exports *exports, const char *export_path,
				 const char *filesystem, const char *path,
				 const struct fsal_probe *probe, struct place *root)
{
	struct volume *volume = volumes_record(exports->volumes, export_path, filesystem, path);
	enum fsal_error error = volume ? connect_volume(exports, volume, path, probe) : FSAL_IO;
	struct fsal_entry entry;

	if (error)
		return error;
	*root = (struct place){ .volume = volume, .files = volume->files };
	error = fsal_root(root->files, &entry);
	if (!error)
		root->id = entry.id;
	return error;
}

enum fsal_error attach_export(struct exports *exports, const char *export_path, const char *fsid,
			      struct place *root)
{
	struct fsal_probe probe;
	enum fsal_error error = fsal_probe(exports->backend, export_path, &probe);

	if (error)
		return error;

	char *filesystem =
		fsid[0] ? must_format(NAMED_PREFIX "%s", fsid) : must_strdup(probe.identity);

	error = attach_as(exports, export_path, filesystem, export_path, &probe, root);
	free(filesystem);
	return error;
}

static bool is_at(const struct exports *exports, const struct volume *volume, const char *path,
		  struct fsal_probe *probe)
{
	if (fsal_probe(exports->backend, path, probe) != FSAL_OK)
		return false;
	if (!volume->is_submount)
		return is_named(volume) || strcmp(volume->filesystem, probe->identity) == 0;

	char *filesystem = submount_text(probe, strchr(volume->filesystem, '@') ? path : NULL);
	bool same = probe->is_mount_point && strcmp(filesystem, volume->filesystem) == 0;

	free(filesystem);
	return same;
}

/* A disk and its clone have one UUID, and must not be taken for each other. */
static bool has_twin(struct exports *exports, const char *export_path, const char *filesystem,
		     const char *path)
{
	const struct volume *known = volumes_find(exports->volumes, export_path, filesystem);
	struct fsal_probe probe;

	if (!known)
		return false;

	char *known_path = volumes_path(exports->volumes, known);
	bool twin = strcmp(known_path, path) != 0 && is_at(exports, known, known_path, &probe);

	free(known_path);
	return twin;
}

enum fsal_error attach_submount(struct exports *exports, const char *export_path, const char *path,
				struct place *root)
{
	struct fsal_probe probe;
	enum fsal_error error = fsal_probe(exports->backend, path, &probe);

	if (error)
		return error;
	if (!probe.is_mount_point)
		return FSAL_TRY_LATER;

	char *anywhere = submount_text(&probe, NULL);
	char *here = submount_text(&probe, path);
	bool by_path = !probe.has_uuid || volumes_find(exports->volumes, export_path, here) ||
		       has_twin(exports, export_path, anywhere, path);

	error = attach_as(exports, export_path, by_path ? here : anywhere, path, &probe, root);
	free(anywhere);
	free(here);
	return error;
}

/* A mount moves when a folder above it is renamed. The caller frees the path. */
static char *search_mounts(struct exports *exports, const struct volume *volume,
			   struct fsal_probe *probe)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char text[4 * FSAL_PATH_MAX];
	struct mntent mount;
	char *found = NULL;

	while (mounts && !found && getmntent_r(mounts, &mount, text, sizeof(text))) {
		const char *rest = path_under(volume->export_path, mount.mnt_dir);

		if (rest && rest[0] && is_at(exports, volume, mount.mnt_dir, probe))
			found = must_strdup(mount.mnt_dir);
	}
	if (mounts)
		endmntent(mounts);
	return found;
}

enum fsal_error attach_again(struct exports *exports, struct volume *volume)
{
	char *path = volumes_path(exports->volumes, volume);
	struct fsal_probe probe;

	if (!is_at(exports, volume, path, &probe)) {
		bool can_move = volume->is_submount && !strchr(volume->filesystem, '@');

		free(path);
		path = can_move ? search_mounts(exports, volume, &probe) : NULL;
		if (!path)
			return FSAL_STALE;
		volumes_record(exports->volumes, volume->export_path, volume->filesystem, path);
	}

	enum fsal_error error = connect_volume(exports, volume, path, &probe);

	free(path);
	return error;
}
