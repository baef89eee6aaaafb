/*
 * The lasting table behind the small number in a handle. A volume is one filesystem within one
 * export: the export's own, or one mounted below it. Volumes are never taken out.
 */
#pragma once

#include "fsal/fsal.h"
#include "server/base/state_dir.h"

#define VOLUMES_FILE "volumes"

struct volume {
	uint16_t number;
	char *export_path;
	char *filesystem; /* tells it from the export's other volumes, on any device */
	bool is_submount;
	uint64_t digest; /* of the two texts above */
	struct fsal_volume *_Atomic files; /* NULL until it is first used */
	struct traffic_row *_Atomic traffic; /* so is this */
	_Atomic bool async; /* whether the last caller's rule was, for handles_hint() */
	struct mount_path *_Atomic last_path; /* private to volumes.c */
	struct volume *earlier; /* private too */
};

/* Where it was last seen. The text lasts as long as the table. */
const char *volume_path(const struct volume *volume);

struct volumes;

/* NULL, with the reason logged. */
struct volumes *volumes_load(const struct state_dir *state, struct fsal_backend *backend);
void volumes_free(struct volumes *volumes);

/* Takes no lock. NULL if there is none. */
struct volume *volumes_by_number(const struct volumes *volumes, uint16_t number);

/* Takes no lock. Whether the export has been crossed into a mount that was last seen at `path`. */
bool volumes_have_mount(const struct volumes *volumes, const char *export_path, const char *path);

/* The rest may block. */

struct volume *volumes_find(struct volumes *volumes, const char *export_path,
			    const char *filesystem);

/* Finds or adds it, and notes `path`. NULL, with the reason logged, if that cannot be stored. */
struct volume *volumes_record(struct volumes *volumes, const char *export_path,
			      const char *filesystem, const char *path);
