/* What version 2 shares with version 3: the cache, the exports, the handles and the disk. */
#include <sys/resource.h>
#include <unistd.h>

#include "tests/nfs2/suite.h"
#include "tests/support/wire/disk.h"

enum {
	CHANGES = 9,
	CALLS = CHANGES + 6,
};

/* One of each procedure that takes a handle, and all would succeed. The changes come first. */
static struct call *every_call(void)
{
	local_file("file", "text", 0666);
	local_file("doomed", "", 0666);
	local_file("old", "", 0666);
	local_directory("empty", 0777);
	must(symlink("file", "link"));

	struct handle file = look_up("file");
	const struct call calls[CALLS] = {
		nfs2_write(file, 0, "TEXT", 4),
		nfs2_setattr(file, new_size(2)),
		nfs2_create(root, "created", new_size(0)),
		nfs2_at(NFS2_REMOVE, root, "doomed"),
		nfs2_rename(root, "old", root, "new"),
		nfs2_link(file, root, "hard"),
		nfs2_symlink(root, "soft", "file"),
		nfs2_mkdir(root, "made", no_change()),
		nfs2_at(NFS2_RMDIR, root, "empty"),
		nfs2_on(NFS2_GETATTR, file),
		nfs2_at(NFS2_LOOKUP, root, "file"),
		nfs2_on(NFS2_READLINK, look_up("link")),
		nfs2_read(file, 0, 4),
		nfs2_readdir(root, 0, DATA_MAX),
		nfs2_on(NFS2_STATFS, root),
	};
	struct call *kept = keep(sizeof(calls));

	for (int i = 0; i < CALLS; i++)
		kept[i] = calls[i];
	return kept;
}

START_TEST(every_change_is_replayed_and_all_but_write_after_a_kill)
{
	struct xdr first[CHANGES];

	serve2(SRV, NULL, NULL);
	use_udp(_i);

	const struct call *calls = every_call();

	for (int i = 0; i < CHANGES; i++) {
		first[i] = rpc_results(rpc_ask(&client, calls[i]));
		ck_assert_uint_eq(get_u32(&first[i]), NFS3_OK);
	}
	for (const char *const *name = WORDS("file", "created", "doomed", "old"); *name; name++)
		local_file(*name, "a later change", 0666);

	const char *before = local_snapshot(".");

	for (int killed = 0; killed < 2; killed++) {
		if (killed)
			crash_and_restart();
		for (int i = killed; i < CHANGES; i++)
			ck_assert_msg(same_bytes(rpc_ask(&client, calls[i]).message, first[i]),
				      "procedure %u got another reply", calls[i].procedure);
		ck_assert_str_eq(local_snapshot("."), before);
	}
}
END_TEST

START_TEST(every_call_obeys_the_exports)
{
	serve2(SRV, NULL, NULL);

	const struct call *calls = every_call();
	const char *before = local_snapshot(".");

	reload_with(SRV " 127.0.0.1(ro,insecure) 127.0.0.2(rw)\n");
	for (int i = 0; i < CALLS; i++)
		expect_status2(calls[i], i < CHANGES ? NFS3ERR_ROFS : NFS3_OK, i);
	call_from("127.0.0.3");
	for (int i = 0; i < CALLS; i++)
		expect_status2(calls[i], NFS3ERR_ACCES, i);
	call_from("127.0.0.2");
	for (int i = 0; i < CALLS; i++)
		ck_assert_uint_ne(nfs2_ask(&client, calls[i]).status, NFS3_OK);
	ck_assert_str_eq(local_snapshot("."), before);

	client = dial((struct route){ .from = "127.0.0.2", .from_port = RESERVED_PORT });
	ck_assert_uint_eq(works(nfs2_create(root, "squashed", no_change())).attributes.uid, NOBODY);
	local_give("file", ALICE, ALICE, 0600);
	ends_in(ACCES, nfs2_read(look_up("file"), 0, 4));
}
END_TEST

START_TEST(calls_that_are_cut_short_are_garbage)
{
	serve2(SRV, NULL, NULL);

	const struct call *calls = every_call();

	for (int i = 0; i < CALLS; i++) {
		for (struct call cut = calls[i]; cut.arguments.length;) {
			cut.arguments.length -= sizeof(uint32_t);
			require(rpc_ask(&client, cut).status == GARBAGE_ARGS,
				"procedure %u passed with %zu bytes", cut.procedure,
				cut.arguments.length);
		}
	}
}
END_TEST

START_TEST(a_handle_is_that_of_version_3_filled_up_with_zeros)
{
	serve2(SRV, NULL, NULL);
	local_file("file", "text", 0644);

	struct handle padded = look_up("file");
	struct handle plain = handle_of("file");

	ck_assert_uint_lt(plain.length, FHSIZE2);
	ck_assert_mem_eq(padded.bytes, plain.bytes, FHSIZE2);
	ck_assert_str_eq(text_of(padded), "text");
	for (int i = 0; i < FHSIZE2; i++) {
		struct handle altered = padded;

		altered.bytes[i] ^= 1;
		ends_in(STALE, nfs2_on(NFS2_GETATTR, altered));
		ck_assert_uint_ne(nfs3_ask(&client, nfs3_getattr(altered)).status, NFS3_OK);
	}
}
END_TEST

START_TEST(a_write_is_on_disk_before_its_reply_unless_the_export_is_async)
{
	local_directory(DISK, 0777);

	struct disk disk = disk_create(DISK, true);

	serve2(DISK, _i ? "rw,no_root_squash,async" : "rw,no_root_squash", NULL);
	local_file("file", "", 0644);
	disk_flush(&disk);
	works(nfs2_write(look_up("file"), 0, "text", 4));
	disk_cut_off(&disk);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	disk_unmount(&disk);
	disk_mount(&disk);
	ck_assert_str_eq(local_contents(DISK "/file", NULL), _i ? "" : "text");
}
END_TEST

START_TEST(a_call_that_has_to_be_tried_later_gets_no_reply)
{
	struct rlimit usual;

	serve2(SRV, NULL, WORDS("-n", "1"));

	struct call create = nfs2_create(root, "file", no_change());

	must(prlimit(server.pid, RLIMIT_NOFILE, NULL, &usual));
	must(prlimit(server.pid, RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max }, NULL));
	rpc_send(&client, create);

	/*
	 * The single worker runs calls in order, so a reply to the earlier call would come first.
	 */
	fails(nfs3_create(root, "other", GUARDED, with_mode(0644)), NFS3ERR_JUKEBOX);
	must(prlimit(server.pid, RLIMIT_NOFILE, &usual, NULL));
	works(create);
	ck_assert(local_exists("file"));
}
END_TEST

START_TEST(either_version_can_be_served_alone)
{
	uint32_t served = _i;

	serve2(SRV, NULL, WORDS("--nfs-versions", keep_text("%u", served)));
	rpc_results(rpc_ask(&client, rpc_call(NFS_PROGRAM, served, 0)));
	ck_assert_uint_eq(old_mount(&client, 2, SRV).status, MNT3_OK);

	struct reply refusal = rpc_ask(&client, rpc_call(NFS_PROGRAM, NFS_V2 + NFS_V3 - served, 0));

	ck_assert_uint_eq(refusal.status, PROG_MISMATCH);
	ck_assert_uint_eq(get_u32(&refusal.message), served);
	ck_assert_uint_eq(get_u32(&refusal.message), served);
}
END_TEST

void add_sharing_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_change_is_replayed_and_all_but_write_after_a_kill, 0, 2);
	tcase_add_test(tests, every_call_obeys_the_exports);
	tcase_add_test(tests, calls_that_are_cut_short_are_garbage);
	tcase_add_test(tests, a_handle_is_that_of_version_3_filled_up_with_zeros);
	tcase_add_loop_test(tests, a_write_is_on_disk_before_its_reply_unless_the_export_is_async,
			    0, 2);
	tcase_add_test(tests, a_call_that_has_to_be_tried_later_gets_no_reply);
	tcase_add_loop_test(tests, either_version_can_be_served_alone, NFS_V2, NFS_V3 + 1);
}
