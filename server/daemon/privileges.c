/* Dropping all capabilities except those needed to serve other users' files. */
#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/daemon/daemon.h"

#define CAPABILITY(name) (UINT64_C(1) << CAP_##name)

/* docs/security.md has the reason for each. */
static const uint64_t kept =
	CAPABILITY(CHOWN) | CAPABILITY(DAC_OVERRIDE) | CAPABILITY(DAC_READ_SEARCH) |
	CAPABILITY(FOWNER) | CAPABILITY(FSETID) | CAPABILITY(MKNOD) | CAPABILITY(NET_BIND_SERVICE) |
	CAPABILITY(SETGID) |
#ifdef __SANITIZE_ADDRESS__
	CAPABILITY(SYS_PTRACE) | /* the leak checker stops the threads with it */
#endif
	CAPABILITY(SETUID);

bool daemon_drop_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	bool known = syscall(SYS_capget, &header, sets) == 0;

	/* This needs CAP_SETPCAP. A failure is harmless, as PR_SET_NO_NEW_PRIVS is set too. */
	for (int capability = 0; capability < 64; capability++)
		if (!(kept >> capability & 1))
			prctl(PR_CAPBSET_DROP, capability, 0, 0, 0);
	for (int i = 0; i < _LINUX_CAPABILITY_U32S_3; i++) {
		sets[i].effective &= (uint32_t)(kept >> 32 * i);
		sets[i].permitted &= (uint32_t)(kept >> 32 * i);
		sets[i].inheritable = 0;
	}
	if (known && syscall(SYS_capset, &header, sets) == 0 &&
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
		return true;
	log_error("cannot give up privileges: %s: allow capget, capset and prctl", strerror(errno));
	return false;
}

/* Root gets them back at exec anyway. For another user they have to be ambient. */
void daemon_pass_privileges(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (geteuid() == 0 || syscall(SYS_capget, &header, sets) != 0)
		return;
	for (int i = 0; i < _LINUX_CAPABILITY_U32S_3; i++)
		sets[i].inheritable = sets[i].permitted;
	syscall(SYS_capset, &header, sets);
	for (int capability = 0; capability < 64; capability++)
		if (kept >> capability & 1)
			prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0);
}
