#include "tests/support/box/privilege.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/support/wire/wire.h"

/* The build directory may be closed to other users. */
#define DAEMON "/run/shardnfsd"

/* Changing the user id clears the parent-death signal, so this sets it again. */
#define DIES_WITH_TEST "setpriv", "--pdeathsig=KILL"
#define ALICE_ONLY "--reuid=1001", "--regid=1001", "--clear-groups"

void test_needs_privileges(void)
{
	test_needs_program("nsenter");
	test_needs(
		program_try(WORDS(DIES_WITH_TEST, ALICE_ONLY, "unshare", "-Ur", "true")).status ==
			0,
		"setpriv, and user namespaces for ordinary users");
}

static bool shares_our_users(pid_t process)
{
	struct stat theirs;
	struct stat ours;

	must(stat(keep_text("/proc/%d/ns/user", process), &theirs));
	must(stat("/proc/self/ns/user", &ours));
	return theirs.st_ino == ours.st_ino;
}

/* Returns the path of its user namespace. */
static const char *make_container(void)
{
	const char *range = keep_text("0 %d %d\n", CONTAINER_FIRST_ID, CONTAINER_IDS);
	pid_t holder = program_start(WORDS("unshare", "-U", "sleep", "60"), STDERR_FILENO,
				     STDERR_FILENO, 0);

	wait_until(!shares_our_users(holder));
	local_file(keep_text("/proc/%d/uid_map", holder), range, 0);
	local_file(keep_text("/proc/%d/gid_map", holder), range, 0);

	int namespace = open(keep_text("/proc/%d/ns/user", holder), O_RDONLY | O_CLOEXEC);

	must(namespace);
	must(kill(holder, SIGKILL));
	program_wait(holder);
	return keep_text("/proc/%d/fd/%d", getpid(), namespace);
}

static void run_as(uid_t owner, const char *const *words)
{
	const char *ids = keep_text("%u:%u", owner, owner);
	size_t size = sizeof(*words);

	for (const char *const *word = words; *word; word++)
		size += sizeof(*words);
	server.program = memcpy(keep(size), words, size);
	program_run(WORDS("chown", "-R", ids, server.state));
}

void run_daemon(enum privilege privilege)
{
	if (!local_exists(DAEMON)) {
		local_file(DAEMON, "", 0);
		must(mount(program_built("shardnfsd"), DAEMON, NULL, MS_BIND, NULL));
	}
	switch (privilege) {
	case AS_USER:
		run_as(ALICE, WORDS(DIES_WITH_TEST, ALICE_ONLY, DAEMON));
		break;
	case AS_NAMESPACE_ROOT:
		run_as(ALICE,
		       WORDS("setpriv", ALICE_ONLY, "unshare", "-Ur", DIES_WITH_TEST, DAEMON));
		break;
	case AS_CONTAINER_ROOT:
		run_as(CONTAINER_FIRST_ID,
		       WORDS("nsenter", keep_text("--user=%s", make_container()), DIES_WITH_TEST,
			     DAEMON));
		break;
	case AS_LIMITED_ROOT:
		run_as(0, WORDS(DIES_WITH_TEST, "--bounding-set",
				"-dac_read_search,-sys_admin,-sys_resource", DAEMON));
		break;
	default:
		run_as(0, WORDS(DAEMON));
	}
}
