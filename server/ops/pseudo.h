/* Pseudo directories: their handles, attributes and listings. docs/formats.md fixes the handles. */
#pragma once

#include "server/ops/namespace.h"

bool pseudo_is_handle(struct ops_bytes handle);

/* Takes ownership of the path. */
void pseudo_directory(const struct ops_request *request, char *path, struct ops_place *place);
enum fsal_error pseudo_find(const struct ops_request *request, struct ops_bytes bytes,
			    struct ops_place *place);
void pseudo_list(const struct ops_request *request, const char *path, struct fsal_listing *listing);

/* Joins a directory's path and a name. The caller frees the result. */
char *pseudo_join(const char *directory, const char *name);
