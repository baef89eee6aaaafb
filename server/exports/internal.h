/* What the files behind exports.h share. */
#pragma once

#include <stdatomic.h>

#include "server/exports/exports.h"
#include "server/handles/handle.h"
#include "server/handles/volumes.h"

struct export_aliases {
	struct export_alias {
		char *written;
		char *real;
	} * items;
	size_t count;
};

enum {
	MOUNTPOINT_SLOTS = 1024
};

struct exports {
	struct fsal_backend *backend;
	struct handle_key key;
	struct volumes *volumes;
	struct group_cache *groups; /* NULL unless we manage them */
	struct generation *_Atomic current;
	struct generation *generations;
	_Atomic uint64_t seen_mounted[MOUNTPOINT_SLOTS];
};

enum verdict {
	ADMITTED,
	UNDECIDED, /* a name or a mount point must be looked up */
	NOT_EXPORTED,
	CLIENT_NOT_LISTED,
	PORT_NOT_RESERVED,
	PROTECTION_LACKING,
	FLAVOR_NOT_ALLOWED,
	READ_ONLY,
	NOT_MOUNTED,
	MOUNT_NOT_CROSSED,
};

/* Valid while its view is open. */
struct judgement {
	enum verdict verdict;
	const struct export_entry *entry;
	const struct export_rule *rule;
};

/* admit.c */
struct judgement judge(const struct export_entry *entry, const struct caller *caller,
		       enum purpose_of_call purpose);
bool mountpoint_holds(const struct exports *exports, const struct export_rule *rule);
struct judgement judge_entry(const struct exports *exports, const struct export_entry *entry,
			     const struct caller *caller);

/* enter.c */
char *real_mount_path(const struct exports_view *view, const char *path);
struct judgement judge_mount(const struct exports *exports, const struct export_table *table,
			     const struct caller *caller, const char *path);
struct judgement judge_crossing(const struct exports *exports, const struct export_table *table,
				const struct caller *caller, const struct judgement *from,
				const char *mount_point);

/* explain.c. Logs the refusal, and returns the error that goes with it. */
enum fsal_error refuse(const struct judgement *judgement, const struct caller *caller,
		       const char *path);
