#pragma once

/*
 * Like realpath(), but the path need not exist: a link may lead to a disk that is not mounted yet.
 * `path` is absolute. The caller frees the result, which is NULL for a loop of links.
 */
char *symlinks_follow(const char *path);
