/*
 * Makes a daemon for kernels that lack F_SETDELEG: the linker sends its calls of fcntl() here, and
 * a lease stands in for each delegation. Only a local open for writing breaks such a lease.
 */
#include <fcntl.h>
#include <stdarg.h>

#include "tests/nfs4state/kernel.h"

/* The linker's --wrap chooses the symbols. */
int real_fcntl(int fd, int command, ...) __asm__("__real_fcntl64");
int wrapped_fcntl(int fd, int command, ...) __asm__("__wrap_fcntl64");

static int get_lease(int fd, struct kernel_delegation *delegation)
{
	int type = real_fcntl(fd, F_GETLEASE);

	if (type < 0)
		return -1;
	delegation->type = (uint16_t)type;
	return 0;
}

/* As the C library does, this takes any argument as a pointer, even if there is none. */
int wrapped_fcntl(int fd, int command, ...)
{
	va_list arguments;

	va_start(arguments, command);
	void *argument = va_arg(arguments, void *);
	va_end(arguments);

	if (command == GET_DELEGATION)
		return get_lease(fd, argument);
	if (command == SET_DELEGATION)
		return real_fcntl(fd, F_SETLEASE, ((struct kernel_delegation *)argument)->type);
	return real_fcntl(fd, command, argument);
}
