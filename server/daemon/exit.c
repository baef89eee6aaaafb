/*
 * Ending without an orderly stop. The other threads are overruled on purpose, so these are bare
 * system calls, unseen by sanitizers.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "server/base/handover.h"
#include "server/daemon/daemon.h"

void daemon_give_up_sockets(unsigned open_files)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	handover_withdraw_sockets();

	/* From here on, no reply leaves. */
	for (int fd = STDERR_FILENO + 1; fd < (int)open_files; fd++)
		syscall(SYS_shutdown, fd, SHUT_RDWR);
	for (int fd = STDERR_FILENO + 1; null >= 0 && fd < (int)open_files; fd++)
		if (syscall(SYS_shutdown, fd, SHUT_RDWR) == 0 || errno == ENOTCONN)
			syscall(SYS_dup3, null, fd, 0);
}

/* Connections are reset, or the kernel would go on sending their replies, and keep their ports. */
void daemon_exit_at_once(unsigned open_files, enum exit_status status)
{
	const struct linger none = { .l_onoff = true };

	for (int fd = STDERR_FILENO + 1; fd < (int)open_files; fd++)
		syscall(SYS_setsockopt, fd, SOL_SOCKET, SO_LINGER, &none, sizeof(none));
	daemon_give_up_sockets(open_files);
	syscall(SYS_exit_group, (int)status);
	__builtin_unreachable();
}
