/*
 * The persistent table of the volume numbers in file handles. A volume is one filesystem within one
 * export: the export's own, or one mounted below it. Volumes are never removed.
 */
#pragma once

#include "fsal/fsal.h"
#include "server/base/state_dir.h"

#define VOLUMES_FILE "volumes"

struct volume {
	char *export_path;
	char *filesystem; /* identifies it within the export; see attach.c */
	uint64_t digest; /* of the two texts above */
	struct fsal_volume *_Atomic files; /* NULL until it is first used */
	struct traffic_row *_Atomic traffic; /* also NULL until it is first used */
	_Atomic uint64_t disk; /* as of when `files` was last set: see base/disks.h */
	uint16_t number;
	bool is_submount;
	_Atomic bool async; /* the last caller's `async` option, for handles_hint() */
	_Atomic bool stored; /* no handle may be issued before */
	_Atomic uint64_t next_relocation; /* handles_relocate() does not look for it before then */

	/* These belong to awaited.c. */
	_Atomic bool declared_gone;
	struct mount_point *_Atomic awaited_at;
	_Atomic size_t mount_point_length;

	/* These are private to volumes.c. */
	struct mount_path *_Atomic last_path;
	struct volume *next_in_bucket;
};

/* Returns the path at which the volume was last seen. It is valid as long as the table is. */
const char *volume_path(const struct volume *volume);

struct volumes;

/* On failure, logs why and returns NULL. */
struct volumes *volumes_load(const struct state_dir *state, struct fsal_backend *backend);
void volumes_free(struct volumes *volumes);

/* Takes no lock. NULL if there is none. */
struct volume *volumes_by_number(const struct volumes *volumes, uint16_t number);

/* Whether the export has a submount volume that was last seen at `path`. Takes no lock. */
bool volumes_have_mount(const struct volumes *volumes, const char *export_path, const char *path);

/* Takes no lock. NULL if there is none. */
struct volume *volumes_find(const struct volumes *volumes, const char *export_path,
			    const char *filesystem);

/* The rest may wait for the state directory's disk. */

/* Finds or adds the volume, and records `path`. On failure, logs why and returns NULL. */
struct volume *volumes_record(struct volumes *volumes, const char *export_path,
			      const char *filesystem, const char *path);

/* Writes the table, if anything has been recorded since the last time. On failure, logs why. */
void volumes_store(struct volumes *volumes);

/* `visit` must not use the table. */
void volumes_each(struct volumes *volumes, void (*visit)(void *context, struct volume *volume),
		  void *context);
