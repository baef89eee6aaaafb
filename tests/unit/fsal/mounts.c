/* Volumes among mounts, each test in a mount namespace of its own. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>

#include "fsal/posix/map/state.h"
#include "tests/support/fsal/fixture.h"

static void use_private_mounts(void)
{
	locally(unshare(CLONE_NEWNS));
	locally(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
}

static void mount_tmpfs(const char *path)
{
	locally(mount("scratch", path, "tmpfs", 0, "size=1m,nr_inodes=50,mode=0777"));
}

/* The test stays outside it, so that only the back end can keep it busy. */
static void serve_small_disk(int kind)
{
	lay_out_directories();
	mount_tmpfs(served);
	locally(chdir("../outside"));
	start(kind, "../state");
}

START_TEST(a_mount_point_belongs_to_another_volume)
{
	struct fsal_probe outer;
	struct fsal_probe inner;
	char path[PATH_MAX];

	serve(_i);
	put_directory("disk", 0, 0755);
	put_directory("bound", 0, 0755);
	put_directory("plain", 0, 0755);
	mount_tmpfs("disk");
	locally(mount("../outside", "bound", NULL, MS_BIND, NULL));

	struct fsal_file *top = opened("");

	expect(FSAL_OTHER_VOLUME, look_up(&superuser, top, "disk"));
	expect(FSAL_OTHER_VOLUME, look_up(&superuser, top, "bound"));
	expect(FSAL_ACCES, fsal_remove(&superuser, top, "disk", true));
	expect(FSAL_ACCES, fsal_rename(&superuser, top, "disk", top, "moved"));
	expect(FSAL_ACCES, fsal_rename(&superuser, top, "plain", top, "disk"));

	ck_assert_ptr_nonnull(realpath("disk", path));
	succeeds(fsal_probe(backend, served, &outer));
	succeeds(fsal_probe(backend, path, &inner));
	ck_assert(inner.is_mount_point);
	ck_assert_str_ne(inner.identity, outer.identity);
}
END_TEST

START_TEST(a_directory_hidden_by_a_mount_takes_no_change)
{
	serve(_i);
	put_directory("a", 0, 0755);
	put_directory("a/b", 0, 0755);
	put("a/file", "", 0, 0644);
	put("file", "", 0, 0644);

	struct fsal_file *hidden = opened("a");
	struct fsal_file *below = opened("a/b");
	struct fsal_id id = below->id;

	mount_tmpfs("a");
	put_directory("a/b", 0, 0755);
	expect(FSAL_STALE, make(&superuser, hidden, "new", FSAL_REGULAR, 0644));
	expect(FSAL_STALE, make(&superuser, below, "new", FSAL_DIRECTORY, 0755));
	expect(FSAL_STALE, fsal_remove(&superuser, hidden, "file", false));
	expect(FSAL_STALE, fsal_link(&superuser, opened("file"), hidden, "new"));
	expect(FSAL_STALE, fsal_rename(&superuser, opened(""), "file", hidden, "new"));
	expect(FSAL_STALE, fsal_rename(&superuser, hidden, "file", opened(""), "new"));
	expect(FSAL_STALE, change_mode(&superuser, hidden, 0777));
	restart();
	expect(FSAL_STALE, try_open(id));

	locally(umount("a"));
	ck_assert(exists("a/file") && !exists("a/new") && !exists("a/b/new"));
	succeeds(make(&superuser, opened("a/b"), "new", FSAL_REGULAR, 0644));
	assert_leads_to(id, "a/b");
}
END_TEST

START_TEST(an_idle_volume_can_be_unmounted_and_is_then_stale)
{
	serve_small_disk(_i);
	succeeds(make(&alice, opened(""), "file", FSAL_REGULAR, 0644));

	struct fsal_id id = found.id;
	struct fsal_id root = id_at("");

	succeeds(write_at(&alice, opened_by(id), 0, "text"));
	succeeds(read_at(&alice, opened_by(id), 0));
	be_local();
	ck_assert(umount(served) != 0 && errno == EBUSY);
	close_opened();
	wait_until(fsal_stats(backend).descriptors == 0);
	wait_until(umount(served) == 0);

	expect(FSAL_STALE, try_open(id));
	expect(FSAL_STALE, try_open(root));
	expect(FSAL_STALE, fsal_root(volume, &found));
	expect(FSAL_STALE, fsal_sync_volume(volume));
}
END_TEST

START_TEST(a_full_disk_takes_what_fits)
{
	static char data[2 << 20];
	size_t length = sizeof(data);
	struct fsal_pathconf pathconf;
	struct fsal_space space;

	serve_small_disk(_i);
	succeeds(make(&alice, opened(""), "file", FSAL_REGULAR, 0644));
	succeeds(fsal_space(opened(""), &space));
	ck_assert_uint_eq(space.total_bytes, 1 << 20);
	ck_assert(space.free_bytes == 1 << 20 && space.available_bytes == 1 << 20);
	ck_assert(space.total_files == 50 && space.free_files == 48);
	succeeds(fsal_pathconf(opened(""), &pathconf));
	ck_assert(pathconf.name_max == FSAL_NAME_MAX && pathconf.link_max > 1);

	succeeds(write_data(&alice, opened("file"), 0, data, &length));
	ck_assert_uint_eq(length, 1 << 20);
	expect(FSAL_NOSPC, write_at(&alice, opened("file"), length, "x"));

	/* Its space comes back at once, though its descriptors were cached. */
	close_opened();
	succeeds(fsal_remove(&alice, opened(""), "file", false));
	succeeds(fsal_space(opened(""), &space));
	ck_assert_uint_eq(space.free_bytes, 1 << 20);
}
END_TEST

START_TEST(a_read_only_disk_takes_no_change)
{
	serve_small_disk(_i);
	put("../served/file", "text", ALICE, 0644);
	locally(mount(NULL, served, NULL, MS_REMOUNT | MS_RDONLY, NULL));
	succeeds(read_at(&alice, opened("file"), 0));
	ck_assert_uint_eq(rights_of(&alice, opened("file")), FSAL_MAY_READ);
	expect(FSAL_ROFS, write_at(&alice, opened("file"), 0, "x"));
	expect(FSAL_ROFS, change_mode(&alice, opened("file"), 0600));
	expect(FSAL_ROFS, make(&alice, opened(""), "new", FSAL_REGULAR, 0644));
	expect(FSAL_ROFS, fsal_remove(&alice, opened(""), "file", false));
}
END_TEST

static struct map *map(void)
{
	return ((struct posix_volume *)volume)->map;
}

static void fill_state_disk(void)
{
	static const char block[4096];
	int filler;

	locally(filler = open("../state/filler", O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
	while (write(filler, block, sizeof(block)) > 0)
		continue;
	ck_assert_int_eq(errno, ENOSPC);
	close(filler);
}

/* The loop index chooses whether the disk fills up before the start, or under an open map. */
START_TEST(the_map_of_a_full_state_disk_lives_in_memory_until_there_is_room)
{
	lay_out_directories();
	locally(mount("scratch", "../state", "tmpfs", 0, "size=2m"));
	put_directory("a", 0, 0755);
	put("a/removed", "", 0, 0644);
	if (!_i)
		fill_state_disk();
	start(FSAL_ID_MAPPED, "../state");
	id_at("a/removed");
	if (_i)
		fill_state_disk();
	succeeds(make(&superuser, opened("a"), "file", FSAL_REGULAR, 0644));

	struct fsal_id id = found.id;

	map_store_commit(map()->store);
	succeeds(try_open(id));
	succeeds(fsal_remove(&superuser, opened("a"), "removed", false));

	locally(unlink("../state/filler"));
	map_store_commit(map()->store);
	restart();
	assert_leads_to(id, "a/file");
	ck_assert_uint_eq(map()->searches_wanted, 0);
}
END_TEST

/* Here, since this syncs the whole filesystem, and a small one is quick. */
START_TEST(what_cannot_be_opened_can_still_be_synced)
{
	serve_small_disk(_i);
	succeeds(make(&alice, opened(""), "fifo", FSAL_FIFO, 0644));
	succeeds(make(&alice, opened(""), "link", FSAL_SYMLINK, 0));
	succeeds(fsal_sync(opened("fifo"), NULL));
	succeeds(fsal_sync(opened("link"), NULL));
	succeeds(fsal_sync_volume(volume));
	ck_assert_uint_eq(fsal_sync_failures(backend), 0);
}
END_TEST

Suite *test_suite(void)
{
	need_kernel_handles();
	test_needs(unshare(CLONE_NEWNS) == 0, "the right to mount");

	Suite *suite = suite_create("fsal among mounts");
	TCase *tests = fsal_case(suite, "mounts");

	tcase_add_checked_fixture(tests, use_private_mounts, NULL);
	add_for_both_kinds(tests, a_mount_point_belongs_to_another_volume);
	add_for_both_kinds(tests, a_directory_hidden_by_a_mount_takes_no_change);
	add_for_both_kinds(tests, an_idle_volume_can_be_unmounted_and_is_then_stale);
	add_for_both_kinds(tests, a_full_disk_takes_what_fits);
	add_for_both_kinds(tests, a_read_only_disk_takes_no_change);
	add_for_both_kinds(tests, what_cannot_be_opened_can_still_be_synced);
	tcase_add_loop_test(tests, the_map_of_a_full_state_disk_lives_in_memory_until_there_is_room,
			    0, 2);
	return suite;
}
