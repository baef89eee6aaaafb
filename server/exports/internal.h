/* What the files behind exports.h and access.h share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "server/exports/access.h"

/* Sorted by `written`. */
struct export_aliases {
	time_t loaded_at; /* when the exports were read */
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
	struct group_cache *groups;
	bool manages_gids;
	_Atomic unsigned protections;
	pthread_mutex_t install_lock;
	pthread_mutex_t following_lock; /* held by exports_follow_new_links() */
	_Atomic uint64_t following_due; /* see links.c */
	struct generation *_Atomic current;
	struct generation *generations;
	_Atomic uint64_t serial;
	/* Each successful `mountpoint` check, as the path's hash plus the time in seconds. */
	_Atomic uint64_t seen_mounted[MOUNTPOINT_SLOTS];
};

/*
 * As on Linux, NLM's AUTH_SYS is believed on an export that demands Kerberos. It gives only locks.
 */
static inline const struct export_rights *export_rights_of(const struct export_options *options,
							   const struct export_caller *caller)
{
	if (caller->protocol == EXPORT_BY_NLM && caller->flavor == EXPORT_AUTH_SYS &&
	    export_needs_kerberos(options))
		return export_usual_rights(options);
	return &options->rights[caller->flavor];
}

/* As exports_install(), unless a table after the one with this serial is in force: then false. */
bool exports_replace(struct exports *exports, uint64_t serial, struct export_table *table,
		     struct export_aliases *aliases);
