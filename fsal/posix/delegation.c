/* The kernel's delegations (Linux 6.19), which unlike leases also cover names and attributes. */
#include <fcntl.h>
#include <unistd.h>

#include "fsal/posix/identity.h"
#include "fsal/posix/operations.h"
#include "fsal/posix/syscalls.h"

/* F_GETDELEG, F_SETDELEG and their argument, which older C libraries lack. */
enum {
	GET_DELEGATION = 1039,
	SET_DELEGATION = 1040,
};

struct kernel_delegation {
	uint32_t flags;
	uint16_t type;
	uint16_t unused;
};

bool posix_kernel_delegates(int fd)
{
	return fcntl(fd, GET_DELEGATION, &(struct kernel_delegation){ 0 }) == 0;
}

/* The file's owner may take one, which spares the daemon CAP_LEASE. */
enum fsal_error posix_open_delegated(struct fsal_file *file, struct fsal_open_file **opened)
{
	struct fsal_context owner = { .uid = file->attr.uid, .gid = file->attr.gid };
	struct kernel_delegation delegation = { .type = F_RDLCK };
	struct fsal_open_file *own;
	enum fsal_error error = posix_open_private(file, FSAL_READING, &own);

	if (error)
		return error;
	error = identity_act_as_caller(backend_of(volume_of(file)), &owner);

	/* Otherwise the signal would be addressed to this thread, and get lost. */
	if (!error)
		error = syscall_result(fcntl(open_fd(own), F_SETOWN, getpid()));
	if (!error)
		error = syscall_result(fcntl(open_fd(own), SET_DELEGATION, &delegation));
	if (error)
		posix_close(own);
	else
		*opened = own;
	return error;
}

bool posix_is_recalled(struct fsal_open_file *delegated)
{
	struct kernel_delegation delegation = { 0 };

	return fcntl(open_fd(delegated), GET_DELEGATION, &delegation) != 0 ||
	       delegation.type != F_RDLCK;
}
