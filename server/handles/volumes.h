/*
 * The persistent table of the volume numbers in file handles. A volume is one filesystem within one
 * export: the export's own, or one mounted below it. Volumes are never removed.
 */
#pragma once

#include "fsal/fsal.h"
#include "server/base/state_dir.h"

#define VOLUMES_FILE "volumes"

struct volume {
	uint16_t number;
	char *export_path;
	char *filesystem; /* identifies it within the export; see attach.c */
	bool is_submount;
	uint64_t digest; /* of the two texts above */
	struct fsal_volume *_Atomic files; /* NULL until it is first used */
	struct traffic_row *_Atomic traffic; /* also NULL until it is first used */
	_Atomic bool async; /* the last caller's `async` option, for handles_hint() */
	struct mount_path *_Atomic last_path; /* private to volumes.c */
	struct volume *earlier; /* private too */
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

/* The rest may block. */

struct volume *volumes_find(struct volumes *volumes, const char *export_path,
			    const char *filesystem);

/* Finds or adds the volume, and records `path`. On failure, logs why and returns NULL. */
struct volume *volumes_record(struct volumes *volumes, const char *export_path,
			      const char *filesystem, const char *path);
