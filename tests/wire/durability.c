/* Replies that promise stable storage, tested by cutting the disk's power right after them. */
#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/support/wire/disk.h"
#include "tests/support/wire/nfs4.h"
#include "tests/support/wire/samples.h"
#include "tests/support/wire/wire.h"

enum {
	DATA_SIZE = 256 << 10
};

/* The changes to try: the samples, and then these. */
enum {
	DATA_SYNC_WRITE = CHANGE_COUNT,
	COMMITTED_WRITE,
	CHMOD,
	CHOWN_OF_A_LINK,
	EXCLUSIVE_CREATE,
	TRUNCATING_CREATE,
	KINDS_IN_VERSION_3,
	ALLOCATE = KINDS_IN_VERSION_3,
	DEALLOCATE,
	COMMITTED_COPY,
	SET_XATTR,
	REMOVE_XATTR,
	KINDS_IN_VERSION_4_2,
	TRIALS = KINDS_IN_VERSION_3 + KINDS_IN_VERSION_4_2,
};

/* Chooses the dialect for a loop index below TRIALS, and returns the kind of change. */
static int begin_trial(int index)
{
	speak(index < KINDS_IN_VERSION_3 ? VERSION_3 : VERSION_4_2);
	return index < KINDS_IN_VERSION_3 ? index : index - KINDS_IN_VERSION_3;
}

static void change_in_version4(const struct samples *samples, int kind)
{
	struct client4 *self = client_as_version4();
	struct op file = op_putfh(samples->file);

	if (kind == ALLOCATE)
		succeeds4(self, file, op_with_range(OP_ALLOCATE, ANONYMOUS_STATEID, 0, 9000));
	else if (kind == DEALLOCATE)
		succeeds4(self, file, op_with_range(OP_DEALLOCATE, ANONYMOUS_STATEID, 0, 4096));
	else if (kind == SET_XATTR)
		succeeds4(self, file, op_setxattr(SETXATTR4_EITHER, "colour", "blue", 4));
	else if (kind == REMOVE_XATTR)
		succeeds4(self, file, op_with_name(OP_REMOVEXATTR, "colour"));
	else
		succeeds4(self, file, op_plain(OP_SAVEFH), op_putfh(samples->directory),
			  op_lookup("doomed"),
			  op_copy(ANONYMOUS_STATEID, ANONYMOUS_STATEID, 0, 0, 0, true),
			  op_commit(0, 0));
}

static void change(const struct samples *samples, int kind)
{
	switch (kind) {
	case DATA_SYNC_WRITE:
		succeeds(nfs3_write(samples->file, 9000, "data", 4, DATA_SYNC));
		break;
	case COMMITTED_WRITE:
		succeeds(nfs3_write(samples->file, 9000, "data", 4, UNSTABLE));
		succeeds(nfs3_commit(samples->file, 0, 0));
		break;
	case CHMOD:
		succeeds(nfs3_setattr(samples->directory, with_mode(0700)));
		break;
	case CHOWN_OF_A_LINK:
		succeeds(nfs3_setattr(samples->link, with_owner(ALICE, STAFF)));
		break;
	case EXCLUSIVE_CREATE:
		succeeds(nfs3_create_exclusive(samples->directory, "new", 1));
		break;
	case TRUNCATING_CREATE:
		succeeds(nfs3_create(samples->directory, "file", UNCHECKED, with_size(0)));
		break;
	default:
		if (kind < CHANGE_COUNT)
			succeeds(sample_call(samples, changing_procedures[kind]));
		else
			change_in_version4(samples, kind);
	}
}

static struct samples make_with_xattr(const char *directory)
{
	struct samples samples = samples_make(directory);

	must(setxattr(keep_text("%s/file", directory), "user.colour", "red", 3, 0));
	return samples;
}

static const char *snapshot_with_xattr(const char *directory)
{
	char value[8];
	ssize_t length =
		getxattr(keep_text("%s/file", directory), "user.colour", value, sizeof(value));

	return keep_text("%scolour: %.*s", local_snapshot(directory), length < 0 ? 0 : (int)length,
			 value);
}

static void cut_off_and_mount(const struct disk *disk)
{
	disk_cut_off(disk);
	daemon_kill(&server);
	daemon_lose_live_state(&server);
	disk_unmount(disk);
	disk_mount(disk);
	must(chdir(server.directory));
}

/*
 * There are three equal directories. The change is made in "changed" and synced, and in "cut" just
 * before the power cut. Returns the handles in "cut".
 */
static struct samples change_and_cut_off(const char *options, int kind)
{
	struct disk disk = disk_create(server.directory, true);

	serve(WORDS("-o", options));
	make_with_xattr("untouched");

	struct samples changed = make_with_xattr("changed");
	struct samples cut = make_with_xattr("cut");

	change(&changed, kind);
	disk_flush(&disk);
	change(&cut, kind);
	cut_off_and_mount(&disk);
	return cut;
}

static void start_after_the_cut(void)
{
	daemon_start(&server, server.flags);
	client = dial((struct route){ .from_port = RESERVED_PORT + 1 });
}

static void expect_cut_like(const char *like, const char *unlike, int kind)
{
	const char *found = snapshot_with_xattr("cut");

	ck_assert_msg(strcmp(found, snapshot_with_xattr(like)) == 0,
		      "change %d is not like %s:\n%s", kind, like, found);
	ck_assert_str_ne(found, snapshot_with_xattr(unlike));
}

START_TEST(by_default_a_change_is_on_disk_before_its_reply)
{
	int kind = begin_trial(_i);
	struct samples cut = change_and_cut_off("rw,no_root_squash", kind);

	expect_cut_like("changed", "untouched", kind);
	start_after_the_cut();
	expect_attributes(succeeds(nfs3_getattr(cut.directory)).attributes, "cut");
	expect_attributes(succeeds(nfs3_getattr(cut.file)).attributes, "cut/file");
	expect_attributes(succeeds(nfs3_getattr(cut.link)).attributes, "cut/link");
}
END_TEST

static const uint32_t making_procedures[] = { NFS3_CREATE, NFS3_MKDIR, NFS3_SYMLINK, NFS3_MKNOD };

START_TEST(a_handle_that_was_issued_just_before_the_cut_works)
{
	uint32_t procedure = making_procedures[speak_for_case(_i, COUNT_OF(making_procedures))];
	struct disk disk = disk_create(server.directory, true);

	serve(NULL);

	struct samples samples = samples_make("samples");
	struct result made = succeeds(sample_call(&samples, procedure));

	cut_off_and_mount(&disk);
	start_after_the_cut();

	struct attributes found = succeeds(nfs3_getattr(made.handle)).attributes;

	ck_assert_uint_eq(found.fileid, made.attributes.fileid);
	ck_assert_uint_eq(found.type, made.attributes.type);
}
END_TEST

/* The power is cut after some of the replies, while other WRITEs still wait for their sync. */
START_TEST(stable_writes_that_share_syncs_are_on_disk_before_their_replies)
{
	enum {
		WRITES = 64,
		LENGTH = DATA_SIZE / WRITES,
	};
	struct disk disk = disk_create(server.directory, true);
	const char *data = keep_pattern(DATA_SIZE);
	int replies = 1 + _i * (WRITES - 1) / 3;
	uint32_t answered[WRITES];
	uint32_t xids[WRITES];
	size_t length;

	serve(NULL);

	struct handle file = new_file("file", "", 0644);

	disk_flush(&disk);
	for (size_t i = 0; i < WRITES; i++) {
		struct call call =
			nfs3_write(file, i * LENGTH, data + i * LENGTH, LENGTH, FILE_SYNC);

		xids[i] = call.xid;
		rpc_send(&client, call);
	}
	for (int i = 0; i < replies; i++) {
		struct reply reply = rpc_receive(&client);

		ck_assert_uint_eq(nfs3_decode(NFS3_WRITE, reply).status, NFS3_OK);
		answered[i] = reply.xid;
	}
	cut_off_and_mount(&disk);

	const char *found = local_contents("file", &length);

	for (int i = 0; i < replies; i++) {
		size_t number = 0;

		while (xids[number] != answered[i])
			number++;
		ck_assert_uint_ge(length, (number + 1) * LENGTH);
		ck_assert_mem_eq(found + number * LENGTH, data + number * LENGTH, LENGTH);
	}
}
END_TEST

START_TEST(async_waits_for_no_disk)
{
	int kind = begin_trial(_i);

	change_and_cut_off("rw,no_root_squash,async", kind);
	expect_cut_like("untouched", "changed", kind);
}
END_TEST

START_TEST(a_failed_fsync_fails_the_call_and_changes_the_verifier)
{
	stable_how how = (stable_how)speak_for_case(_i, FILE_SYNC + 1);
	struct disk disk = disk_create(server.directory, false);
	const char *data = keep_pattern(DATA_SIZE);

	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	struct handle other = new_file("other", "", 0644);
	uint64_t verifier = succeeds(nfs3_write_text(other, 0, "text")).verifier;
	struct call flushing = nfs3_write(file, 0, data, DATA_SIZE, how);

	disk_flush(&disk);
	disk_set_failing(&disk, true);
	if (how == UNSTABLE) {
		ck_assert_uint_eq(succeeds(flushing).verifier, verifier);
		flushing = nfs3_commit(file, 0, 0);
	}

	uint32_t status = ask_once(flushing).status;

	ck_assert_msg(status == NFS3ERR_IO || status == NFS3ERR_NOSPC, "the call gave %u", status);
	disk_set_failing(&disk, false);
	ck_assert_uint_ne(succeeds(nfs3_write(other, 0, "text", 4, UNSTABLE)).verifier, verifier);
}
END_TEST

/* The kernel reports a failed writeback only once, and here a local program gets the report. */
START_TEST(commit_never_vouches_for_data_that_was_lost_earlier)
{
	bool after_closing = speak_for_case(_i, 2);
	struct disk disk = disk_create(server.directory, false);

	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	int local = open("file", O_RDONLY);

	disk_flush(&disk);
	disk_set_failing(&disk, true);

	struct result write =
		succeeds(nfs3_write(file, 0, keep_pattern(DATA_SIZE), DATA_SIZE, UNSTABLE));

	ck_assert_int_lt(fsync(local), 0);
	close(local);
	disk_set_failing(&disk, false);
	if (after_closing)
		wait_until(daemon_open_files(&server, keep_text("%s/file", server.directory)) == 0);

	struct result commit = ask_once(nfs3_commit(file, 0, 0));

	ck_assert(commit.status != NFS3_OK || commit.verifier != write.verifier);
}
END_TEST

START_TEST(a_full_disk_says_so_until_there_is_room)
{
	speak_for_case(_i, 1);
	disk_create(server.directory, true);
	serve(NULL);

	struct handle file = new_file("file", "", 0644);
	struct handle ballast = new_file("ballast", "", 0644);
	const char *data = keep_pattern(DATA_SIZE);
	uint32_t status = NFS3_OK;
	struct result write;

	for (uint64_t end = 0;; end += write.count) {
		write = ask_once(nfs3_write(ballast, end, data, DATA_SIZE, FILE_SYNC));
		if (write.status != NFS3_OK)
			break;
		ck_assert_uint_gt(write.count, 0);
	}
	ck_assert_uint_eq(write.status, NFS3ERR_NOSPC);
	/* The blocks reserved for the writes are free again, so a few directories still fit. */
	for (int i = 0; status == NFS3_OK; i++)
		status = ask_once(nfs3_mkdir(root, keep_text("%d", i), with_mode(0755))).status;
	ck_assert_uint_eq(status, NFS3ERR_NOSPC);
	for (int how = UNSTABLE; how <= FILE_SYNC; how++)
		fails(nfs3_write(file, 0, data, DATA_SIZE, (stable_how)how), NFS3ERR_NOSPC);
	fails(nfs3_symlink(root, "link", keep_repeated('x', 1000)), NFS3ERR_NOSPC);
	succeeds(nfs3_remove(root, "ballast"));
	wait_until(ask_once(nfs3_write_text(file, 0, "room")).status == NFS3_OK);
	ck_assert_str_eq(text_of(file), "room");
}
END_TEST

/* A short READ is tried on a loop first, and a long one goes through a pipe. */
START_TEST(an_unreadable_block_fails_the_read)
{
	uint32_t count = speak_for_case(_i, 2) ? DATA_SIZE : 4096;
	struct disk disk = disk_create(server.directory, false);

	serve(NULL);
	local_data("file", keep_pattern(DATA_SIZE), DATA_SIZE, 0644);

	struct handle file = handle_of("file");
	int local = open("file", O_RDONLY);

	disk_flush(&disk);
	ck_assert_int_eq(posix_fadvise(local, 0, 0, POSIX_FADV_DONTNEED), 0);
	disk_lose_blocks(&disk);
	fails(nfs3_read(file, 0, count), NFS3ERR_IO);
	succeeds(nfs3_getattr(file));
	close(local);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("durability", &tests);

	test_needs_disk();
	tcase_add_loop_test(tests, by_default_a_change_is_on_disk_before_its_reply, 0, TRIALS);
	tcase_add_loop_test(tests, a_handle_that_was_issued_just_before_the_cut_works, 0,
			    IN_BOTH_VERSIONS(COUNT_OF(making_procedures)));
	tcase_add_loop_test(tests, stable_writes_that_share_syncs_are_on_disk_before_their_replies,
			    0, 4);
	tcase_add_loop_test(tests, async_waits_for_no_disk, 0, TRIALS);
	tcase_add_loop_test(tests, a_failed_fsync_fails_the_call_and_changes_the_verifier, 0,
			    IN_BOTH_VERSIONS(FILE_SYNC + 1));
	tcase_add_loop_test(tests, commit_never_vouches_for_data_that_was_lost_earlier, 0,
			    IN_BOTH_VERSIONS(2));
	tcase_add_loop_test(tests, a_full_disk_says_so_until_there_is_room, 0, IN_BOTH_VERSIONS(1));
	tcase_add_loop_test(tests, an_unreadable_block_fails_the_read, 0, IN_BOTH_VERSIONS(2));
	return suite;
}
