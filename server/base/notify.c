/* The protocol is one datagram, which is too little to load libsystemd for. */
#include "server/base/notify.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static socklen_t manager_address(struct sockaddr_un *address)
{
	const char *path = getenv("NOTIFY_SOCKET");
	size_t length = path ? strlen(path) : 0;

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (!length || length > sizeof(address->sun_path))
		return 0;
	memcpy(address->sun_path, path, length);
	if (path[0] == '@')
		address->sun_path[0] = '\0';
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
}

bool notify_is_wanted(void)
{
	return manager_address(&(struct sockaddr_un){ 0 }) > 0;
}

bool notify_send(const char *message, int fd, bool may_wait)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(int))];
	} rights = { .room = { 0 } };
	struct iovec text = { (char *)message, strlen(message) };
	struct sockaddr_un address;
	struct msghdr datagram = { .msg_name = &address,
				   .msg_namelen = manager_address(&address),
				   .msg_iov = &text,
				   .msg_iovlen = 1 };
	int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (sender < 0)
		return false;
	if (fd >= 0) {
		rights.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
						  .cmsg_level = SOL_SOCKET,
						  .cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
		datagram.msg_control = &rights;
		datagram.msg_controllen = sizeof(rights);
	}

	bool sent = sendmsg(sender, &datagram, MSG_NOSIGNAL | (may_wait ? 0 : MSG_DONTWAIT)) >= 0;
	int error = errno;

	close(sender);
	errno = error;
	return sent;
}
