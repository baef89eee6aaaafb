/* The daemon's privileges and confinement, and its messages to systemd. */
#include <glob.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/limits/suite.h"

static uint64_t listed_capabilities(void)
{
	static const int listed[] = {
		CAP_SETUID,     CAP_SETGID, CAP_DAC_READ_SEARCH, CAP_DAC_OVERRIDE,     CAP_CHOWN,
		CAP_FOWNER,     CAP_FSETID, CAP_MKNOD,           CAP_NET_BIND_SERVICE,
#ifdef __SANITIZE_ADDRESS__
		CAP_SYS_PTRACE,
#endif
	};
	uint64_t set = 0;

	for (int i = 0; i < COUNT_OF(listed); i++)
		set |= UINT64_C(1) << listed[i];
	return set & status_field("/proc/self/status", "CapPrm", 16);
}

START_TEST(every_thread_has_only_the_listed_capabilities)
{
	uint64_t listed = listed_capabilities();
	int excused = SANITIZED; /* TSan starts a thread of its own with the daemon's first */
	glob_t threads;

	serve_large(WORDS("-n", "4"));
	become(ALICE, ALICE);
	fails(nfs3_write_text(large, 0, "not hers"), NFS3ERR_ACCES);
	expect_service_for(GOOD);
	ck_assert_int_eq(glob(keep_text("/proc/%d/task/*/status", server.pid), 0, NULL, &threads),
			 0);
	ck_assert_uint_gt(threads.gl_pathc, 5);
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		const char *thread = threads.gl_pathv[i];

		if (status_field(thread, "CapPrm", 16) != listed && excused-- > 0)
			continue;
		ck_assert_uint_eq(status_field(thread, "CapPrm", 16), listed);
		ck_assert_uint_eq(status_field(thread, "CapBnd", 16), listed);
		ck_assert_uint_eq(status_field(thread, "CapInh", 16), 0);
		ck_assert_uint_eq(status_field(thread, "NoNewPrivs", 10), 1);
	}
	globfree(&threads);
}
END_TEST

static void expect_notification(int manager, const char *expected)
{
	char notification[64] = "";

	wait_until(recv(manager, notification, sizeof(notification) - 1, MSG_DONTWAIT) > 0);
	ck_assert_str_eq(notification, expected);
}

START_TEST(a_service_manager_hears_of_readiness_and_of_stopping)
{
	const char *name = _i ? "@manager" : keep_text("%s/manager", server.directory);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	size_t size = offsetof(struct sockaddr_un, sun_path) + strlen(name);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", name);
	if (_i)
		address.sun_path[0] = '\0';
	must(bind(manager, (struct sockaddr *)&address, (socklen_t)size));
	must(setenv("NOTIFY_SOCKET", name, true));
	must(setenv("FDSTORE", "0", true));
	serve(NULL);
	expect_notification(manager, "READY=1");
	daemon_stop(&server);
	expect_notification(manager, "STOPPING=1");
}
END_TEST

START_TEST(a_service_manager_that_is_gone_stops_nothing)
{
	must(setenv("NOTIFY_SOCKET", keep_text("%s/gone", server.directory), true));
	serve(NULL);
	wait_until(strstr(daemon_log(&server), "cannot reach the service manager"));
	rpc_ping(&client);
}
END_TEST

/* The daemon caches the path of a directory in which it has just changed something. */
static struct handle freshly_changed_directory(void)
{
	local_directory("outer", 0755);

	struct handle directory = new_directory("outer/inner", 0755);

	succeeds(nfs3_mkdir(directory, "old", with_mode(0755)));
	return directory;
}

static void expect_no_change_in(struct handle directory)
{
	fails(nfs3_mkdir(directory, "new", with_mode(0755)), NFS3ERR_STALE);
	fails(nfs3_rmdir(directory, "old"), NFS3ERR_STALE);
	fails(nfs3_rename(directory, "old", root, "moved"), NFS3ERR_STALE);
	fails(nfs3_setattr(directory, with_mode(0700)), NFS3ERR_STALE);
}

START_TEST(a_directory_that_is_mounted_over_right_after_a_change_takes_no_more)
{
	const char *covered = _i ? "outer" : "outer/inner";

	serve(NULL);

	struct handle directory = freshly_changed_directory();

	sandbox_mount_tmpfs(covered, NULL);
	if (_i)
		local_directory("outer/inner", 0755);
	expect_no_change_in(directory);
	must(umount2(covered, MNT_DETACH));
	ck_assert(!local_exists("outer/inner/new"));
	succeeds(nfs3_rmdir(directory, "old"));
}
END_TEST

START_TEST(a_directory_that_moves_out_takes_no_more_even_if_its_old_path_leads_there)
{
	char outside[PATH_MAX];

	serve(NULL);
	scratch_directory(outside);

	struct handle directory = freshly_changed_directory();

	must(rename("outer", outside));
	must(symlink(outside, "outer"));
	ck_assert(local_exists("outer/inner/old"));
	expect_no_change_in(directory);
}
END_TEST

void add_process_tests(TCase *tests)
{
	tcase_add_test(tests, every_thread_has_only_the_listed_capabilities);
	tcase_add_loop_test(tests, a_service_manager_hears_of_readiness_and_of_stopping, 0, 2);
	tcase_add_test(tests, a_service_manager_that_is_gone_stops_nothing);
	tcase_add_loop_test(
		tests, a_directory_that_is_mounted_over_right_after_a_change_takes_no_more, 0, 2);
	tcase_add_test(tests,
		       a_directory_that_moves_out_takes_no_more_even_if_its_old_path_leads_there);
}
