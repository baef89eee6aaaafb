/*
 * Who has mounted what, as far as clients have said so since the daemon started. It is only for
 * people to read: no right depends on it. Past 4,096 mounts the oldest are forgotten.
 */
#pragma once

#include "server/base/address.h"
#include "server/xdr/common.h"

struct mount_list;

struct mount_list *mount_list_new(void);
void mount_list_free(struct mount_list *list);

void mount_list_add(struct mount_list *list, const struct address *client, struct span path);

/* Removes all of the client's mounts if `path` is NULL. */
void mount_list_remove(struct mount_list *list, const struct address *client,
		       const struct span *path);

/* Stops, and returns false, when `visit` does. `visit` must not block or use the list. */
bool mount_list_each(struct mount_list *list,
		     bool (*visit)(void *context, const struct address *client, struct span path),
		     void *context);
