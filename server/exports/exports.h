/*
 * The exports in force: who may use which file, as whom, and by which handle. Any thread may call
 * anything here. Every refusal is logged with its cause and cure.
 */
#pragma once

#include "fsal/fsal.h"
#include "server/base/state_dir.h"
#include "server/base/traffic.h"
#include "server/exports/table.h"

enum {
	HANDLE_MAX = 64,
	HANDLE_PADDED = 32,
	CALLER_GROUPS_MAX = 16,
};

struct handle {
	uint32_t length;
	uint8_t bytes[HANDLE_MAX];
};

/* Fills it up with zeros to NFSv2's length, which every protocol accepts. False if it is longer. */
bool handle_pad(const struct handle *handle, uint8_t padded[HANDLE_PADDED]);

/* Who a call says it is from. */
struct caller {
	const struct address *address;
	enum export_flavor flavor;
	uint32_t uid;
	uint32_t gid;
	uint32_t group_count; /* at most CALLER_GROUPS_MAX */
	const uint32_t *groups;
	bool nowait;
};

/* A file, as a handle names it. */
struct place {
	struct volume *volume;
	struct fsal_volume *files; /* NULL until exports_connect(), perhaps */
	struct fsal_id id;
	bool veiled; /* on a mount that the client may not enter: it shows as an empty directory */
};

/* What a caller may do there. It points into itself, so it must not be copied. */
struct grant {
	struct place place;
	struct export_options options;
	bool writable;
	struct fsal_context context; /* the caller after squashing */
	uint32_t few_groups[CALLER_GROUPS_MAX];
	uint32_t *many_groups;
};

enum purpose_of_call {
	TO_READ,
	TO_CHANGE,
	TO_PROBE, /* as a client does while it mounts, with any flavor: RFC 2623, 2.3.2 */
};

struct exports;

struct exports_config {
	const struct state_dir *state;
	struct fsal_backend *backend;
	bool manage_gids;
};

/* Exports nothing until exports_install(). NULL, and logs why, if the state is unsound. */
struct exports *exports_new(const struct exports_config *config);
void exports_free(struct exports *exports);

/* Gives each export its real path, and returns those that were written otherwise. May block. */
struct export_aliases *exports_resolve(struct export_table *table,
				       struct export_diagnostics *diagnostics);
void export_aliases_free(struct export_aliases *aliases);

/* Takes both over. Every call from now on is judged by them. One thread at a time. */
void exports_install(struct exports *exports, struct export_table *table,
		     struct export_aliases *aliases);

/*
 * Tries the export's disk, and logs what its owner should know, also about NFSv2 if `padded`. False
 * if it cannot be served.
 */
bool exports_survey(struct exports *exports, const struct export_entry *entry, bool padded);

/* The table in force, which stays valid until the view is closed. */
struct exports_view {
	const struct export_table *table;
	const struct export_aliases *aliases;
	_Atomic int *readers;
};

struct exports_view exports_view(struct exports *exports);
void exports_view_close(struct exports_view *view);

/* Whether any export has a line for it. May block. */
bool exports_list_client(struct exports *exports, const struct address *address);

/* Checks a handle, and the caller against its export. Release `grant` either way. */
enum fsal_error exports_admit(struct exports *exports, const struct caller *caller,
			      const void *handle, size_t length, enum purpose_of_call purpose,
			      struct grant *grant);
void grant_release(struct grant *grant);

/*
 * Finds the place's filesystem: for the first time, or after FSAL_STALE, since it may have moved.
 * FSAL_OK means that opening is worth a try. May block.
 */
enum fsal_error exports_connect(struct exports *exports, const struct caller *caller,
				struct place *place);

void exports_issue(const struct exports *exports, const struct place *place, struct handle *handle);

/*
 * The root of the export through which the caller may mount `path`, and the rest of the path, which
 * the caller frees. May block.
 */
enum fsal_error exports_enter(struct exports *exports, const struct caller *caller,
			      const char *path, struct place *root, char **rest);

/* What the caller finds at the mount point `path`, coming from `from`. May block. */
enum fsal_error exports_cross(struct exports *exports, const struct caller *caller,
			      const struct place *from, const char *path, struct place *root);

/* The root of the export to which the place belongs, and its path, which lasts. May block. */
enum fsal_error exports_top(struct exports *exports, const struct caller *caller,
			    const struct place *place, struct place *root, const char **path);

bool place_is_on_submount(const struct place *place);

/* Its export's. It lasts. */
struct traffic_row *place_traffic(const struct place *place);

/* Of its export, or of its mount in that. It lasts. */
const char *place_path(const struct place *place);

/* Logs that `place` is veiled, with the cure, and returns FSAL_ACCES. */
enum fsal_error exports_refuse_veiled(struct exports *exports, const struct caller *caller,
				      const struct place *place);

/* Logs why the way down from an export to the directory `path` has failed, with the cure. */
void exports_log_obstacle(const struct caller *caller, const char *path, enum fsal_error error);

/* In a few lines, what `address` may do at `path` and why. The caller frees it. May block. */
char *exports_explain(struct exports *exports, const struct address *address, const char *path);
