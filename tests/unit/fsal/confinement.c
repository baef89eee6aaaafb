/* No name, link or id reaches outside the volume, or into the state directory. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>

#include "fsal/posix/descriptor.h"
#include "fsal/posix/monotonic.h"
#include "server/base/clock.h"
#include "tests/support/fsal/fixture.h"

START_TEST(dots_lead_up_as_far_as_the_root)
{
	serve(_i);
	put_directory("a", 0, 0755);
	put_directory("a/b", 0, 0755);
	ck_assert(is_id_at(id_at("a"), "a/b/.."));
	ck_assert(is_id_at(id_at("a"), "a/."));
	ck_assert(is_id_at(id_at(""), "a/b/../../."));
	expect(FSAL_OTHER_VOLUME, look_up(&superuser, opened(""), ".."));

	/* Neither dot has been taken for the directory's name. */
	struct fsal_id b = id_at("a/b/.");

	restart();
	assert_leads_to(b, "a/b");
}
END_TEST

START_TEST(a_directory_moved_out_is_stale)
{
	serve(_i);
	put_directory("a", 0, 0755);
	put_directory("a/b", 0, 0755);
	put("a/file", "", 0, 0644);

	struct fsal_id inner = opened("a/b")->id;
	struct fsal_file *moved = opened("a");
	struct fsal_id id = moved->id;

	/* The new path begins with the volume's own. */
	locally(rename("a", "../served2"));
	expect(FSAL_STALE, look_up(&superuser, moved, ".."));
	expect(FSAL_STALE, make(&superuser, moved, "new", FSAL_REGULAR, 0644));
	expect(FSAL_STALE, fsal_remove(&superuser, moved, "file", false));
	expect(FSAL_STALE, fsal_rename(&superuser, moved, "file", opened(""), "taken"));
	expect(FSAL_STALE, change_mode(&superuser, moved, 0777));
	expect(FSAL_STALE, try_open(id));
	expect(FSAL_STALE, try_open(inner));
	restart();
	expect(FSAL_STALE, try_open(inner));

	locally(rename("../served2", "back"));
	succeeds(look_up(&superuser, opened("back"), "b"));
	assert_leads_to(inner, "back/b");
}
END_TEST

static enum fsal_error find_for_call_at(uint64_t asked_at, struct fsal_id id)
{
	struct fsal_file file;
	enum fsal_error error =
		fsal_find(&(struct fsal_context){ .asked_at = asked_at }, volume, &id, &file);

	fsal_release(&file);
	return error;
}

/* The last check is dated ahead, so that it stays recent however slowly the test runs. */
START_TEST(a_check_serves_only_calls_that_came_before_it_and_not_for_long)
{
	serve(FSAL_ID_KERNEL);
	put_directory("a", 0, 0755);

	struct fsal_file *directory = opened("a");
	struct descriptor *held = directory->held;
	uint64_t began = boot_time_ns();

	locally(rename("a", "../outside/a"));

	uint64_t checked = _i ? began - NS_PER_MS : began + 100 * NS_PER_SECOND;

	held->found_inside_at = checked;
	held->expiry = UINT64_MAX;
	expect(_i ? FSAL_STALE : FSAL_OK, find_for_call_at(checked - 1, directory->id));
	expect(FSAL_STALE, find_for_call_at(checked, directory->id));
}
END_TEST

START_TEST(a_file_moved_out_is_reached_only_by_a_kernel_id)
{
	serve(_i);
	put("file", "", 0, 0644);

	struct fsal_id id = id_at("file");

	locally(rename("file", "../outside/file"));
	restart();
	expect(_i == FSAL_ID_KERNEL ? FSAL_OK : FSAL_STALE, try_open(id));
}
END_TEST

START_TEST(a_tree_may_be_deeper_than_any_path)
{
	char name[FSAL_NAME_MAX + 1] = "";

	serve(_i);
	memset(name, 'd', FSAL_NAME_MAX);
	found.id = id_at("");
	for (int depth = 0; depth < 2 * PATH_MAX / FSAL_NAME_MAX; depth++)
		succeeds(make(&alice, opened_by(found.id), name, FSAL_DIRECTORY, 0700));

	struct fsal_id deepest = found.id;

	succeeds(make(&alice, opened_by(deepest), "file", FSAL_REGULAR, 0600));
	locally(rename(name, "renamed"));
	restart();
	succeeds(write_at(&alice, opened_by(found.id), 0, "text"));
	succeeds(look_up(&alice, opened_by(deepest), ".."));
	succeeds(look_up(&alice, opened_by(found.id), name));
	ck_assert(fsal_same_id(&found.id, &deepest));
	expect(FSAL_ACCES, make(&bob, opened_by(deepest), "his", FSAL_REGULAR, 0600));

	locally(rename("renamed", "../outside/gone"));
	expect(FSAL_STALE, try_open(deepest));
}
END_TEST

START_TEST(a_symbolic_link_is_never_followed)
{
	struct fsal_new_attr attr = { FSAL_SET_MODE | FSAL_SET_UID | FSAL_SET_MTIME, 0777,
				      .uid = BOB };

	serve(_i);
	put("../outside/secret", "secret", 0, 0600);
	locally(symlink("../outside/secret", "to-file"));
	locally(symlink("../outside", "to-directory"));
	locally(symlink("../outside/new", "dangling"));

	struct fsal_file *file = opened("to-file");

	ck_assert_int_eq(file->attr.type, FSAL_SYMLINK);
	expect(FSAL_INVAL, read_at(&superuser, file, 0));
	expect(FSAL_INVAL, write_at(&superuser, file, 0, "x"));
	expect(FSAL_INVAL, resize(&superuser, file, 0));
	succeeds(fsal_setattr(&superuser, file, &attr));
	ck_assert(status_of("to-file").st_uid == BOB && status_of("to-file").st_mtime == 0);
	succeeds(fsal_link(&superuser, file, opened(""), "twin"));
	ck_assert(S_ISLNK(status_of("twin").st_mode));
	expect(FSAL_NOTDIR, look_up(&superuser, opened("to-directory"), "secret"));
	expect(FSAL_EXIST, make(&superuser, opened(""), "dangling", FSAL_REGULAR, 0644));
	succeeds(fsal_remove(&superuser, opened(""), "to-file", false));

	struct stat secret = status_of("../outside/secret");

	ck_assert(secret.st_uid == 0 && secret.st_mtime != 0 && secret.st_nlink == 1);
	ck_assert_uint_eq(mode_of("../outside/secret"), 0600);
	ck_assert(!exists("../outside/new"));
}
END_TEST

START_TEST(a_link_left_in_a_directories_place_is_not_followed)
{
	serve(_i);
	put_directory("a", 0, 0755);
	put_directory("a/b", 0, 0755);

	struct fsal_id id = id_at("a/b");

	locally(rename("a", "../outside/a"));
	locally(symlink("../outside/a", "a"));
	restart();
	expect(FSAL_STALE, try_open(id));
}
END_TEST

static atomic_bool swapping;
static atomic_uint swaps;

static void *swap_names(void *unused)
{
	be_local();
	while (swapping && renameat2(AT_FDCWD, "directory", AT_FDCWD, "link", RENAME_EXCHANGE) == 0)
		swaps++;
	return unused;
}

/* True if the name was the directory, and a file was made and removed in it. */
static bool work_under(struct fsal_file *top, const char *name)
{
	struct fsal_file directory;

	succeeds(look_up(&superuser, top, name));
	if (fsal_find(&superuser, volume, &found.id, &directory) != FSAL_OK)
		return false;
	ck_assert_int_ne(look_up(&superuser, &directory, "secret"), FSAL_OK);
	change_mode(&superuser, &directory, 0700);

	bool made = make(&superuser, &directory, "new", FSAL_REGULAR, 0644) == FSAL_OK;

	fsal_remove(&superuser, &directory, "new", false);
	fsal_release(&directory);
	return made;
}

START_TEST(a_link_swapped_in_during_calls_is_not_followed)
{
	pthread_t swapper;

	serve(_i);
	put("../outside/secret", "", 0, 0644);
	put_directory("directory", 0, 0755);
	locally(symlink("../outside", "link"));

	struct fsal_file *top = opened("");
	struct stat before = status_of("../outside");

	swapping = true;
	ck_assert_int_eq(pthread_create(&swapper, NULL, swap_names, NULL), 0);
	for (unsigned made = 0; made < 100 || swaps < 1000;)
		made += work_under(top, "directory") + work_under(top, "link");
	swapping = false;
	pthread_join(swapper, NULL);

	struct stat after = status_of("../outside");

	ck_assert_mem_eq(&before.st_ctim, &after.st_ctim, sizeof(before.st_ctim));
	ck_assert_uint_eq(after.st_mode, before.st_mode);
}
END_TEST

/* With no other end, an open() for reading or for writing would hang; inotify hears any other. */
START_TEST(a_fifo_is_never_opened)
{
	char events[sizeof(struct inotify_event) + NAME_MAX + 1];

	serve(_i);
	locally(mkfifo("fifo", 0666));

	struct fsal_file *fifo = opened("fifo");
	int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	locally(inotify_add_watch(watcher, "fifo", IN_OPEN));
	expect(FSAL_INVAL, read_at(&bob, fifo, 0));
	expect(FSAL_INVAL, write_at(&bob, fifo, 0, "x"));
	expect(FSAL_INVAL, resize(&bob, fifo, 0));
	ck_assert_uint_eq(rights_of(&bob, fifo), FSAL_MAY_READ | FSAL_MAY_WRITE);
	succeeds(change_mode(&superuser, fifo, 0600));
	ck_assert_int_eq(read(watcher, events, sizeof(events)), -1);
	expect(FSAL_EXIST, make(&bob, opened(""), "fifo", FSAL_REGULAR, 0644));
	close(watcher);
}
END_TEST

START_TEST(the_state_dir_is_not_served)
{
	static struct page page = { .room = PAGE_MAX };
	struct fsal_probe probe;
	char path[PATH_MAX];

	serve(_i);
	put_directory("var", 0, 0755);
	put_directory("var/state", 0, 0700);
	put_directory("var/state/inner", 0, 0700);

	struct fsal_id issued_earlier = id_at("var/state");

	stop();
	start(_i, "var/state");
	expect(FSAL_STALE, try_open(issued_earlier));
	expect(FSAL_ACCES, look_up(&superuser, opened("var"), "state"));
	succeeds(list_page(&superuser, opened("var"), 0, &page));
	ck_assert_uint_eq(page.count, 2);
	ck_assert_ptr_nonnull(realpath("var/state", path));
	expect(FSAL_ACCES, fsal_probe(backend, path, &probe));
	ck_assert_ptr_nonnull(realpath("var/state/inner", path));
	expect(FSAL_ACCES, fsal_probe(backend, path, &probe));
}
END_TEST

START_TEST(the_state_dir_stays_where_it_is)
{
	lay_out_directories();
	put_directory("var", 0, 0755);
	put_directory("var/state", 0, 0700);
	put_directory("forged", 0, 0700);
	start(_i, "var/state");

	struct fsal_file *top = opened("");
	struct fsal_file *var = opened("var");

	expect(FSAL_ACCES, fsal_remove(&superuser, var, "state", true));
	expect(FSAL_ACCES, fsal_rename(&superuser, var, "state", top, "taken"));
	expect(FSAL_ACCES, fsal_rename(&superuser, top, "forged", var, "state"));
	expect(FSAL_ACCES, fsal_rename(&superuser, top, "var", top, "aside"));
	succeeds(fsal_rename(&superuser, top, "forged", var, "beside"));
}
END_TEST

void add_confinement_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "confinement");

	add_for_both_kinds(tests, dots_lead_up_as_far_as_the_root);
	add_for_both_kinds(tests, a_directory_moved_out_is_stale);
	tcase_add_loop_test(tests, a_check_serves_only_calls_that_came_before_it_and_not_for_long,
			    0, 2);
	add_for_both_kinds(tests, a_file_moved_out_is_reached_only_by_a_kernel_id);
	add_for_both_kinds(tests, a_tree_may_be_deeper_than_any_path);
	add_for_both_kinds(tests, a_symbolic_link_is_never_followed);
	add_for_both_kinds(tests, a_link_left_in_a_directories_place_is_not_followed);
	add_for_both_kinds(tests, a_link_swapped_in_during_calls_is_not_followed);
	add_for_both_kinds(tests, a_fifo_is_never_opened);
	add_for_both_kinds(tests, the_state_dir_is_not_served);
	add_for_both_kinds(tests, the_state_dir_stays_where_it_is);
}
