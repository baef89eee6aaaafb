/* Making and removing the control socket, in the place that base/control_path.h describes. */
#pragma once

#include "server/daemon/daemon.h"

struct control_socket {
	int fd; /* listening, or -1 for a standby that has no socket */
	int directory;
	char *runtime_path; /* NULL if it is in the state directory */
	uint64_t inode;
};

/* On failure, logs why and returns false. */
bool control_socket_open(struct control_socket *socket, const struct daemon *daemon);
void control_socket_close(struct control_socket *socket);
