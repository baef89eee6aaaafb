#include "tests/support/wire/sandbox.h"

#include <net/if.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/wire/basics.h"
#include "tests/support/wire/program.h"

static bool raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool raised = ioctl(control, SIOCSIFFLAGS, &request) == 0;

	close(control);
	return raised;
}

bool sandbox_enter(void)
{
	return unshare(CLONE_NEWNET | CLONE_NEWNS) == 0 &&
	       mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
	       mount("tmpfs", "/run", "tmpfs", 0, "mode=755") == 0 && raise_loopback();
}

void sandbox_add_address(const char *address)
{
	program_run(WORDS("ip", "address", "add", address, "dev", "lo"));
	wait_until(!strstr(program_run(WORDS("ip", "address")), "tentative"));
}

void sandbox_mount_tmpfs(const char *directory, const char *options)
{
	must(mount("tmpfs", directory, "tmpfs", 0,
		   keep_text("mode=755,%s", options ? options : "")));
}
