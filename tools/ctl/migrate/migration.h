/* What `migrate` finds: the settings to write, and what will differ from the kernel's server. */
#pragma once

#include "server/base/settings.h"
#include "server/exports/table.h"
#include "tools/ctl/migrate/nfs_conf.h"

struct migration {
	struct settings settings; /* `given` marks those to write */
	struct export_table *exports; /* once they have been checked */
	/* An error needs the owner's work before the move. One whose file is "" has no place. */
	struct export_diagnostics differences;
};

/* Returns NULL, or else why the value is invalid, which the caller frees. */
char *migration_set(struct migration *migration, const char *name, const char *value);

/* The path of `name` in the directory of nfs.conf. The caller frees it. */
char *migration_path_beside(const char *nfs_conf_path, const char *name);

/* Adds a difference at that entry of nfs.conf, or at no place if `entry` is NULL. */
#define migration_report(migration, entry, ...) \
	export_report( \
		&(struct export_reporter){ &(migration)->differences, migration_place(entry) }, \
		__VA_ARGS__)

static inline struct export_place migration_place(const struct nfs_conf_entry *entry)
{
	return entry ? entry->place : (struct export_place){ .file = "" };
}

/* Carries over the entries that have an equivalent, and so marks them as used. */
void migration_carry_over(struct migration *migration, struct nfs_conf *conf);

/* Reports the entries that are not used, and the differences that hold for every server. */
void migration_report_rest(struct migration *migration, const struct nfs_conf *conf);

/* These log the cause and return false if a file cannot be read. */
bool migration_check_init_defaults(struct migration *migration, const char *nfs_conf_path);
bool migration_check_exports(struct migration *migration, const char *path);
bool migration_carry_keys(struct migration *migration, struct nfs_conf *conf,
			  const char *nfs_conf_path);
