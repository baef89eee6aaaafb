/*
 * Where the control socket is. It is in the state directory, unless other machines share that. Then
 * each has its own in a runtime directory, which can be reached even while the shared one hangs.
 */
#pragma once

#include <sys/un.h>

#include "server/base/text.h"

/*
 * Returns the runtime directory for a daemon with this state directory, for the caller to free, or
 * NULL if the user has none. It touches no disk.
 */
char *control_path_of_runtime(const char *state_dir);

/* These two make up its name: the state directory's path, and this network namespace. */
uint64_t control_path_digest(const char *state_dir);
uint64_t control_path_network(void);

/*
 * The directories in which to look for that daemon, in order. The caller clears the list.
 * *follows_link says whether a symbolic link may stand for the socket.
 */
struct text_list control_path_candidates(const char *state_dir, bool *follows_link);

/*
 * Returns the socket's address by way of /proc/self/fd and its open directory, because its real
 * path may be too long for sun_path.
 */
struct sockaddr_un control_path_address(int directory);
