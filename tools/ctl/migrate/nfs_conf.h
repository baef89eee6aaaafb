/* Reads nfs.conf(5), the settings of the kernel's server and its helpers. */
#pragma once

#include "server/exports/diagnostics.h"

struct nfs_conf_entry {
	char *section;
	char *name;
	char *value; /* never empty */
	struct export_place place;
	bool used; /* nfs_conf_use() has returned it */
};

/* Initialize it to zeros. It has only the last assignment to each name. */
struct nfs_conf {
	struct nfs_conf_entry *entries;
	size_t count;
};

/*
 * Adds `path` with the files that it includes, and then `path`.d/NAME.conf. Lines before the first
 * header belong to `section`, which may be NULL. Reports each line that it skips. If a file cannot
 * be read it logs why and returns false, but `path` may be missing if it is `optional`.
 */
bool nfs_conf_read(struct nfs_conf *conf, const char *path, bool optional, const char *section,
		   struct export_diagnostics *diagnostics);

/* Returns the entry, or NULL. Case is ignored. */
const struct nfs_conf_entry *nfs_conf_use(struct nfs_conf *conf, const char *section,
					  const char *name);

void nfs_conf_clear(struct nfs_conf *conf);
