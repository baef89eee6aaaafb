/* Filesystems whose inode numbers do not last, so that the daemon numbers the files by name. */
#include <unistd.h>

#include "tests/box/disks/suite.h"

enum {
	ROUNDS = 1500 /* of each race */
};

static const struct medium media[] = {
	{ MERGERFS, .options = ",noforget,inodecalc=path-hash,category.create=ff" },
	{ MERGERFS, .options = ",category.create=ff" },
	{ MERGERFS, .options = ",category.create=ff", .lacks_use_ino = true },
	{ EXFAT_FUSE, .options = "" },
};

enum {
	WITH_LINKS = COUNT_OF(media) - 1
};

static struct medium medium;

static void serve_medium(int which, const char *options)
{
	medium = media[which];
	medium.store = medium_make(medium.type).store;
	medium_mount(&medium, DISK);
	serve_exports(keep_text(DISK " localhost(rw,no_root_squash,insecure,%s)\n", options), NULL);
	enter(DISK);
}

static void reboot(void)
{
	daemon_kill(&server);
	unmount(DISK);
	medium_mount(&medium, DISK);
	must(chdir(DISK));
	local_file("takes-a-number", "other", 0666);
	start_again();
}

static struct handle create_with(const char *name, const char *text)
{
	struct handle file = create(root, name);

	succeeds(nfs3_write_text(file, 0, text));
	return file;
}

START_TEST(handles_and_file_ids_outlive_renames_and_a_reboot)
{
	serve_medium(_i, "sync");

	struct handle directory = succeeds(nfs3_mkdir(root, "old", with_mode(0777))).handle;
	struct handle file = create(directory, "file");
	uint64_t id = attributes_of(file).fileid;

	/* This is how a client removes a file that it has open. */
	succeeds(nfs3_rename(directory, "file", directory, ".nfs0001"));
	succeeds(nfs3_write_text(file, 0, "first"));

	struct handle successor = create(directory, "file");

	succeeds(nfs3_rename(root, "old", root, "new"));
	succeeds(nfs3_write_text(file, 5, " second"));
	reboot();
	ck_assert_str_eq(text_of(file), "first second");
	ck_assert_str_eq(text_of(successor), "");
	ck_assert_uint_eq(attributes_of(file).fileid, id);
	ck_assert(same_handle(handle_of("new/.nfs0001"), file));
	expect_distinct_files(5);

	succeeds(nfs3_rename(directory, "file", directory, ".nfs0001"));
	fails(nfs3_getattr(file), NFS3ERR_STALE);
	succeeds(nfs3_remove(directory, ".nfs0001"));
	create(directory, ".nfs0001");
	fails(nfs3_getattr(successor), NFS3ERR_STALE);
}
END_TEST

START_TEST(renames_are_remembered_while_the_state_directory_is_full)
{
	sandbox_mount_tmpfs(server.state, "size=64m,mode=700");
	serve_medium(_i, "sync");

	struct handle first = create_with("name", "first");

	succeeds(nfs3_rename(root, "name", root, "moved"));

	struct handle second = create_with("name", "second");

	succeeds(nfs3_rename(root, "name", root, "moved too"));
	fill_state_disk();
	for (int round = 0; round < 2; round++) {
		create(root, keep_text("new%d", round));
		succeeds(nfs3_rename(root, keep_text("new%d", round), root, "newer"));
		reboot();
		ck_assert_str_eq(text_of(first), "first");
		ck_assert_str_eq(text_of(second), "second");
	}
}
END_TEST

/* As a mail server delivers a message. */
START_TEST(a_file_outlives_the_name_that_it_was_linked_from)
{
	struct handle files[3];

	serve_medium(_i, "sync");
	for (int i = 0; i < COUNT_OF(files); i++) {
		files[i] = create_with("draft", keep_text("%d", i));
		succeeds(nfs3_link(files[i], root, keep_text("mail%d", i)));
		if (i)
			handle_of("draft");
		succeeds(nfs3_remove(root, "draft"));
	}
	for (int i = 0; i < COUNT_OF(files); i++)
		ck_assert_str_eq(text_of(files[i]), keep_text("%d", i));
	expect_distinct_files(1 + COUNT_OF(files));
}
END_TEST

static struct result quietly(struct call call)
{
	struct result result = nfs3_ask(&client, call);

	require(result.status == NFS3_OK, "procedure %u gave %u", call.procedure, result.status);
	return result;
}

static struct handle quiet_create(const char *name)
{
	return quietly(nfs3_create(root, name, GUARDED, with_mode(0666))).handle;
}

START_TEST(a_handle_follows_its_file_through_racing_renames)
{
	serve_medium(_i, "async");

	struct client other = dial((struct route){ 0 });

	for (int round = 0; round < ROUNDS / 5; round++) {
		struct handle file = quiet_create("x");

		quietly(nfs3_write(file, 0, "x", 1, UNSTABLE));
		quiet_create("a");
		rpc_send(&other, nfs3_rename(root, "x", root, "a"));
		quietly(nfs3_rename(root, "a", root, "b"));
		rpc_receive(&other);
		require(quietly(nfs3_getattr(file)).attributes.size == 1,
			"the handles are swapped");
		nfs3_ask(&client, nfs3_remove(root, "a"));
		quietly(nfs3_remove(root, "b"));
	}
}
END_TEST

START_TEST(a_new_file_never_gets_the_handle_of_one_that_is_being_looked_up)
{
	serve_medium(_i, "async");

	struct client other = dial((struct route){ 0 });
	struct handle old = quiet_create("log");

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < 4; i++)
			rpc_send(&other, nfs3_lookup(root, "log"));
		quietly(round % 2 ? nfs3_rename(root, "log", root, "log.1")
				  : nfs3_remove(root, "log"));

		struct handle new = quiet_create("log");

		require(!same_handle(new, old), "round %d gave one handle twice", round);
		old = new;
		for (int i = 0; i < 4; i++)
			rpc_receive(&other);
	}
}
END_TEST

void add_numbering_tests(TCase *tests)
{
	const TTest *const for_all[] = {
		handles_and_file_ids_outlive_renames_and_a_reboot,
		renames_are_remembered_while_the_state_directory_is_full,
		a_handle_follows_its_file_through_racing_renames,
		NULL,
	};

	for (const TTest *const *test = for_all; *test; test++)
		tcase_add_loop_test(tests, *test, 0, COUNT_OF(media));
	tcase_add_loop_test(tests, a_file_outlives_the_name_that_it_was_linked_from, 0, WITH_LINKS);
	tcase_add_loop_test(tests, a_new_file_never_gets_the_handle_of_one_that_is_being_looked_up,
			    WITH_LINKS, COUNT_OF(media));
}
