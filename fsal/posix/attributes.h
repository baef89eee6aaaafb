/* A file's attributes, in the form that callers get. */
#pragma once

#include <sys/stat.h>

#include "fsal/posix/node.h"
#include "fsal/posix/objects.h"

struct fsal_attr attributes_from_statx(const struct posix_volume *volume, const struct fsal_id *id,
				       const struct statx *status);

/* Reads an open file's id and attributes, and sets *status. May change the thread's identity. */
enum fsal_error attributes_read_entry(const struct posix_volume *volume, int fd,
				      struct statx *status, struct fsal_entry *entry);

/* Gives an entry with a mapped id the node that the handle map has chosen for it. */
void attributes_renumber(struct fsal_entry *entry, struct node node);
