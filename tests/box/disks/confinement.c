/* No handle, name or race leads out of an export, with either kind of handle. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/box/disks/suite.h"

enum {
	/* The volume's number and the signature, as docs/formats.md has them. */
	VOLUME_AT = 2,
	SIGNATURE_AT = 4,
	ID_AT = 12,
};

/* DISK and /run/srv/outside are directories of one filesystem. */
static void serve_beside_a_secret(enum privilege privilege)
{
	make_directories(WORDS(DISK, "outside"));
	local_file("outside/file", "secret", 0666);
	serve_disk(privilege);
}

static void expect_refused(struct handle handle)
{
	uint32_t status = nfs3_ask(&client, nfs3_getattr(handle)).status;

	require(status == NFS3ERR_BADHANDLE || status == NFS3ERR_STALE, "GETATTR gave %u", status);
}

START_TEST(a_handle_altered_in_any_bit_is_refused)
{
	serve_beside_a_secret(_i);

	/* Files with adjacent inode numbers, so that an altered number names a file that exists. */
	for (int i = 0; i < 8; i++)
		create(root, keep_text("%d", i));

	struct handle good = handle_of("4");

	for (uint32_t bit = 0; bit < good.length * 8; bit++) {
		struct handle altered = good;

		altered.bytes[bit / 8] ^= 1 << bit % 8;
		expect_refused(altered);
	}
	succeeds(nfs3_getattr(good));
}
END_TEST

static struct handle with_head_of(struct handle handle, struct handle donor, size_t end)
{
	memcpy(handle.bytes + VOLUME_AT, donor.bytes + VOLUME_AT, end - VOLUME_AT);
	return handle;
}

START_TEST(a_handle_of_one_export_is_no_key_to_another)
{
	serve_beside_a_secret(_i);
	reload_with(DISK " *(rw,no_root_squash,insecure)\n" SRV "/outside 127.0.0.1(ro)\n");

	struct handle theirs = mount3(&client, SRV "/outside");
	struct handle secret = succeeds(nfs3_lookup(theirs, "file")).handle;
	struct handle own = create(root, "own");

	fails(nfs3_link(secret, root, "stolen"), NFS3ERR_ROFS);
	fails(nfs3_rename(root, "own", theirs, "file"), NFS3ERR_ROFS);
	call_from("127.0.0.2");
	fails(nfs3_read(secret, 0, 10), NFS3ERR_ACCES);
	fails(nfs3_link(own, theirs, "planted"), NFS3ERR_ACCES);
	fails(nfs3_rename(root, "own", theirs, "planted"), NFS3ERR_ACCES);
	expect_refused(with_head_of(secret, own, SIGNATURE_AT));
	expect_refused(with_head_of(secret, own, ID_AT));
	ck_assert_str_eq(names_in(root), "own ");
}
END_TEST

START_TEST(dots_never_leave_the_export)
{
	const struct cursor start = { 0 };

	serve_beside_a_secret(_i);

	struct handle directory = new_directory("directory", 0777);
	struct handle inner = new_directory("directory/inner", 0777);

	ck_assert(same_handle(handle_of("directory/inner/../../../.."), root));
	for (const struct entry *entry =
		     succeeds(nfs3_readdirplus(root, start, 4096, 4096)).entries;
	     entry; entry = entry->next)
		if (strcmp(entry->name, "..") == 0)
			ck_assert(!entry->handle.length || same_handle(entry->handle, root));

	/* The export's path is a prefix of the first destination's. */
	must(rename("directory", DISK "-not"));
	for (int round = 0; round < 2; round++) {
		fails(nfs3_lookup(directory, ".."), NFS3ERR_STALE);
		fails(nfs3_lookup(inner, ".."), NFS3ERR_STALE);
		fails(nfs3_readdirplus(directory, start, 4096, 4096), NFS3ERR_STALE);
		fails(nfs3_mkdir(inner, "new", with_mode(0755)), NFS3ERR_STALE);
		if (round == 0)
			crash_and_restart();
	}
	must(symlink(DISK "-not", "directory"));
	fails(nfs3_lookup(inner, ".."), NFS3ERR_STALE);
	must(rename(DISK "-not", "back"));
	ck_assert(same_handle(succeeds(nfs3_lookup(directory, "..")).handle, root));
}
END_TEST

START_TEST(a_file_that_is_moved_out_is_lost_only_to_the_map)
{
	serve_beside_a_secret(_i);

	struct handle file = new_file("file", "text", 0666);

	ck_assert_str_eq(text_of(file), "text");
	must(rename("file", SRV "/outside/moved"));
	crash_and_restart();
	fails(nfs3_read(file, 0, 4), _i == AS_ROOT ? NFS3_OK : NFS3ERR_STALE);
}
END_TEST

START_TEST(an_export_that_is_swapped_for_a_link_serves_nothing)
{
	serve_beside_a_secret(_i);
	succeeds(nfs3_getattr(root));
	must(rename(DISK, SRV "/moved"));
	must(symlink("outside", DISK));
	fails(nfs3_lookup(root, "file"), NFS3ERR_STALE);
	ck_assert_uint_ne(mount3_try(&client, DISK).status, MNT3_OK);
	must(unlink(DISK));
	must(rename(SRV "/moved", DISK));
	create(root, "new");
}
END_TEST

static pid_t keep_swapping(void)
{
	pid_t swapper = fork();

	must(swapper);
	if (swapper)
		return swapper;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	while (renameat2(AT_FDCWD, "directory", AT_FDCWD, "directory-link", RENAME_EXCHANGE) == 0 &&
	       renameat2(AT_FDCWD, "file", AT_FDCWD, "file-link", RENAME_EXCHANGE) == 0)
		usleep(50);
	_exit(1);
}

/* Whether each call succeeds depends on the moment. Returns the type that the name had. */
static uint32_t use_whatever_is_there(struct handle directory, struct handle file)
{
	struct result found = succeeds(nfs3_lookup(root, "file"));
	struct mounted mounted = mount3_try(&client, DISK "/directory");
	struct result read = nfs3_ask(&client, nfs3_read(found.handle, 0, 10));

	require(read.count == 0 || read.data.bytes[0] != 's', "READ followed a link");
	require(mounted.status != MNT3_OK || same_handle(mounted.handle, directory),
		"MNT followed a link");
	nfs3_ask(&client, nfs3_create(root, "file", UNCHECKED, with_size(0)));
	nfs3_ask(&client, nfs3_setattr(found.handle, with_mode(0667)));
	nfs3_ask(&client, nfs3_write_text(found.handle, 0, "mine"));
	nfs3_ask(&client, nfs3_write_text(file, 0, "mine"));
	nfs3_ask(&client, nfs3_create(directory, "file", UNCHECKED, with_size(0)));
	nfs3_ask(&client, nfs3_remove(directory, "file"));
	return found.attributes.type;
}

START_TEST(a_link_that_is_swapped_in_during_calls_is_not_followed)
{
	enum {
		ROUNDS_OF_EACH = 50
	};
	int met[NF3FIFO + 1] = { 0 };

	serve_beside_a_secret(_i);
	program_run(WORDS("chown", "-R", "1001", SRV));

	const char *before = local_snapshot(SRV "/outside");
	struct handle directory = new_directory("directory", 0777);
	struct handle file = new_file("file", "", 0666);

	must(symlink("../outside", "directory-link"));
	must(symlink("../outside/file", "file-link"));

	pid_t swapper = keep_swapping();

	while (met[NF3REG] < ROUNDS_OF_EACH || met[NF3LNK] < ROUNDS_OF_EACH)
		met[use_whatever_is_there(directory, file)]++;
	must(kill(swapper, SIGKILL));
	ck_assert_int_eq(program_wait(swapper), 128 + SIGKILL);
	ck_assert_str_eq(local_snapshot(SRV "/outside"), before);
}
END_TEST

static void serve_around_the_state(enum privilege privilege, const char *exports)
{
	make_directories(WORDS("home", "home/state", "mirror"));
	strcpy(server.state, SRV "/home/state");
	run_daemon(privilege);
	serve_exports(exports, NULL);
	enter(SRV);
}

START_TEST(the_state_dir_is_never_served)
{
	serve_around_the_state(_i, SRV OPEN SRV "/home/state" OPEN);

	struct handle home = handle_of("home");

	ck_assert_uint_eq(local_status("home/state").st_mode, S_IFDIR | 0700);
	ck_assert_uint_eq(local_status("home/state/handle-key").st_mode, S_IFREG | 0600);
	ck_assert_str_eq(names_in(home), "");
	fails(nfs3_lookup(home, "state"), NFS3ERR_ACCES);
	expect_mount(SRV "/home/state", MNT3ERR_ACCES);
	fails(nfs3_rmdir(home, "state"), NFS3ERR_ACCES);
	fails(nfs3_rename(home, "state", home, "moved"), NFS3ERR_ACCES);
	fails(nfs3_rename(root, "mirror", home, "state"), NFS3ERR_ACCES);
	fails(nfs3_rename(root, "home", root, "moved"), NFS3ERR_ACCES);
	create(home, "neighbour");
}
END_TEST

START_TEST(the_state_dir_is_not_served_through_a_bind_mount)
{
	serve_around_the_state(_i, SRV " localhost(rw,no_root_squash,crossmnt)\n");
	must(mount("home/state", "mirror", NULL, MS_BIND, NULL));
	fails(nfs3_lookup(root, "mirror"), NFS3ERR_ACCES);
	must(mount("home", "mirror", NULL, MS_BIND, NULL));
	ck_assert_str_eq(names_in(handle_of("mirror")), "");
	fails(nfs3_lookup(handle_of("mirror"), "state"), NFS3ERR_ACCES);
}
END_TEST

START_TEST(the_state_dir_is_not_served_on_a_stacked_filesystem)
{
	mount_new(_i, DISK);
	strcpy(server.state, DISK "/state");
	local_directory(server.state, 0700);
	serve_disk(AS_USER);
	fails(nfs3_lookup(root, "state"), NFS3ERR_ACCES);
	ck_assert_str_eq(names_in(root), "");
}
END_TEST

static const struct {
	enum filesystem type;
	const char *layer;
} layers[] = { { MERGERFS, "1" }, { OVERLAYFS, "lower" }, { OVERLAYFS, "upper" } };

START_TEST(the_state_dir_is_not_served_from_beneath_a_stacked_filesystem)
{
	struct medium stack = medium_make(layers[_i / BOTH_HANDLE_KINDS].type);

	snprintf(server.state, sizeof(server.state), "%s/%s/state", stack.store,
		 layers[_i / BOTH_HANDLE_KINDS].layer);
	local_directory(server.state, 0700);
	medium_mount(&stack, DISK);
	run_daemon(_i % BOTH_HANDLE_KINDS);
	serve_exports(DISK OPEN, NULL);
	enter(DISK);
	make_directories(WORDS("other"));
	local_file("other/handle-key", "another daemon's", 0666);
	ck_assert(local_exists("state/handle-key"));

	ck_assert_str_eq(names_in(root), "other ");
	fails(nfs3_lookup(root, "state"), NFS3ERR_ACCES);
	fails(nfs3_rename(root, "state", root, "moved"), NFS3ERR_ACCES);
	expect_mount(DISK "/state", MNT3ERR_ACCES);
	reload_with(DISK "/state" OPEN);
	ck_assert_uint_ne(mount3_try(&client, DISK "/state").status, MNT3_OK);
}
END_TEST

START_TEST(an_open_state_dir_is_taken_only_with_the_daemons_own_key)
{
	const char *key = keep_text("%s/handle-key", server.state);

	serve_exports(SRV OPEN, NULL);
	daemon_stop(&server);
	must(chmod(server.state, 0777));
	local_give(key, BOB, BOB, 0600);

	struct outcome refused = daemon_try(&server, NULL);

	ck_assert_int_ne(refused.status, 0);
	expect_in(refused.errors, "is open to other users");
	ck_assert_uint_eq(local_status(server.state).st_mode, S_IFDIR | 0777);
	local_give(key, 0, 0, 0600);
	start_again();
	ck_assert_uint_eq(local_status(server.state).st_mode, S_IFDIR | 0700);
}
END_TEST

void add_confinement_tests(TCase *tests)
{
	const TTest *const all[] = {
		a_handle_altered_in_any_bit_is_refused,
		a_handle_of_one_export_is_no_key_to_another,
		dots_never_leave_the_export,
		a_file_that_is_moved_out_is_lost_only_to_the_map,
		an_export_that_is_swapped_for_a_link_serves_nothing,
		a_link_that_is_swapped_in_during_calls_is_not_followed,
		the_state_dir_is_never_served,
		the_state_dir_is_not_served_through_a_bind_mount,
		NULL,
	};

	for (const TTest *const *test = all; *test; test++)
		tcase_add_loop_test(tests, *test, 0, BOTH_HANDLE_KINDS);
	tcase_add_loop_test(tests, the_state_dir_is_not_served_on_a_stacked_filesystem, OVERLAYFS,
			    FILESYSTEMS);
	tcase_add_loop_test(tests, the_state_dir_is_not_served_from_beneath_a_stacked_filesystem, 0,
			    COUNT_OF(layers) * BOTH_HANDLE_KINDS);
	tcase_add_test(tests, an_open_state_dir_is_taken_only_with_the_daemons_own_key);
}
