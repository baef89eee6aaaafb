/* Calls and retries while the daemon is out of descriptors. */
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/wire/retry.h"

enum {
	STANDARD_STREAMS = 3,
	ENOUGH = 6,
	MAKERS = 4,
};

static struct rlimit usual;

static void limit_descriptors(rlim_t limit)
{
	must(prlimit(server.pid, RLIMIT_NOFILE, NULL, &usual));
	must(prlimit(server.pid, RLIMIT_NOFILE, &(struct rlimit){ limit, usual.rlim_max }, NULL));
}

static void lift_limit(void)
{
	must(prlimit(server.pid, RLIMIT_NOFILE, &usual, NULL));
}

/* Descriptors of exported files count as spare, because the daemon may close them. */
static rlim_t limit_that_leaves(int spare)
{
	for (rlim_t limit = STANDARD_STREAMS;; limit++) {
		const char *link = keep_text("/proc/%d/fd/%d", server.pid, (int)limit);
		char path[PATH_MAX] = "";

		if ((readlink(link, path, sizeof(path) - 1) < 0 ||
		     strstr(path, server.directory)) &&
		    spare-- == 0)
			return limit;
	}
}

/* The loop index chooses the call. */
START_TEST(a_call_that_is_told_to_try_later_has_made_nothing)
{
	int put_off = 0;
	uint32_t status = NFS3_OK;

	serve_from_memory(NULL);
	for (int spare = 0; spare <= ENOUGH; spare++) {
		const char *name = keep_text("%d", spare);
		const struct call makers[MAKERS] = {
			nfs3_create(root, name, GUARDED, with_size(1)),
			nfs3_mkdir(root, name, with_mode(0755)),
			nfs3_symlink(root, name, "target"),
			nfs3_mknod(root, name, NF3FIFO, 0644, 0),
		};
		struct call call = makers[_i];

		/* A restart leaves the daemon with no cached descriptor to close. */
		crash_and_restart();
		rpc_ping(&client);
		limit_descriptors(limit_that_leaves(spare));
		status = nfs3_ask(&client, call).status;
		lift_limit();
		if (status == NFS3ERR_JUKEBOX) {
			succeeds(call);
			put_off++;
		}
	}
	ck_assert_int_gt(put_off, 0);
	ck_assert_uint_eq(status, NFS3_OK);
}
END_TEST

/* The one descriptor that is left makes the file, and then none is left to set its size. */
START_TEST(a_create_that_runs_short_halfway_is_not_told_to_try_later)
{
	serve_from_memory(WORDS("-o", "rw,no_root_squash,async"));
	crash_and_restart();
	rpc_ping(&client);

	rlim_t limit = limit_that_leaves(1);
	struct client placeholder = new_tcp_client();

	/* The descriptors that this caches are above the limit, so closing them frees none. */
	rpc_ping(&placeholder);
	succeeds(nfs3_getattr(root));
	close_in_good_order(&placeholder);
	limit_descriptors(limit);

	uint32_t status =
		nfs3_ask(&client, nfs3_create(root, "file", GUARDED, with_size(1))).status;

	lift_limit();
	ck_assert_int_eq(local_exists("file"), status != NFS3ERR_JUKEBOX);
}
END_TEST

static const char *const export_options[] = {
	"rw,no_root_squash,crossmnt",
	"rw,no_root_squash,crossmnt,mountpoint",
};

/*
 * The file is on a mount below the export, which the restarted daemon has yet to find. The daemon
 * has one worker.
 */
START_TEST(after_a_crash_a_shortage_makes_nothing_stale_and_puts_off_no_replay)
{
	serve_from_memory(WORDS("-n", "1", "-o", export_options[_i]));
	local_directory("disk", 0777);
	sandbox_mount_tmpfs("disk", NULL);

	struct handle top = root;

	root = handle_of("disk");

	struct change_made change = make_change(&client);

	crash_and_restart();
	rpc_ping(&client);
	limit_descriptors(STANDARD_STREAMS);
	fails(nfs3_getattr(top), NFS3ERR_JUKEBOX);
	fails(nfs3_getattr(root), NFS3ERR_JUKEBOX);
	rpc_send(&client, change.call);
	fails(new_mkdir(), NFS3ERR_JUKEBOX);
	lift_limit();
	ck_assert(is_replayed(&client, change));
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("shortage", &tests);

	tcase_add_loop_test(tests, a_call_that_is_told_to_try_later_has_made_nothing, 0, MAKERS);
	tcase_add_loop_test(tests,
			    after_a_crash_a_shortage_makes_nothing_stale_and_puts_off_no_replay, 0,
			    COUNT_OF(export_options));
	tcase_add_test(tests, a_create_that_runs_short_halfway_is_not_told_to_try_later);
	return suite;
}
