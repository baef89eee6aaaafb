/* Files that a client keeps open, and the inodes by which the state knows them. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

#include "tests/support/fsal/fixture.h"

START_TEST(an_open_file_outlasts_its_name_and_its_mode)
{
	struct fsal_open_file *kept;
	struct fsal_file file;
	char text[8] = "";

	serve(_i);
	put("file", "text", ALICE, 0666);

	struct fsal_id id = id_at("file");

	succeeds(fsal_open_private(opened("file"), FSAL_READING | FSAL_WRITING, &kept));
	close_opened();
	locally(chmod("file", 0));
	locally(unlink("file"));
	expect(FSAL_STALE, try_open(id));

	succeeds(fsal_write(&bob, kept, 4, "ual", &(size_t){ 3 }));
	succeeds(fsal_read(&bob, kept, 0, text, &(size_t){ 7 }));
	ck_assert_str_eq(text, "textual");
	succeeds(fsal_find_opened(kept, &file));
	ck_assert(fsal_same_id(&file.id, &id) && file.attr.size == 7 && file.attr.nlink == 0);
	succeeds(fsal_sync(&file, kept));
	fsal_release(&file);
	fsal_close(kept);
}
END_TEST

START_TEST(an_open_file_does_only_what_it_was_opened_for)
{
	struct fsal_open_file *reading;
	struct fsal_open_file *writing;
	char text[4];

	serve(_i);
	put("file", "text", ALICE, 0666);
	succeeds(fsal_open_private(opened("file"), FSAL_READING, &reading));
	succeeds(fsal_open_private(opened("file"), FSAL_WRITING, &writing));
	ck_assert(fsal_write(&alice, reading, 0, "next", &(size_t){ 4 }) != FSAL_OK);
	ck_assert(fsal_read(&alice, writing, 0, text, &(size_t){ 4 }) != FSAL_OK);
	ck_assert_str_eq(text_in("file"), "text");
	fsal_close(reading);
	fsal_close(writing);
}
END_TEST

START_TEST(no_open_waits_for_a_lease)
{
	struct fsal_open_file *kept;
	int lease;

	serve(_i);
	put("file", "text", ALICE, 0666);
	signal(SIGIO, SIG_IGN);
	locally(lease = open("file", O_RDONLY | O_CLOEXEC));
	locally(fcntl(lease, F_SETLEASE, F_WRLCK));
	expect(FSAL_TRY_LATER, read_at(&alice, opened("file"), 0));
	expect(FSAL_WOULD_BLOCK, fsal_open_private(opened("file"), FSAL_READING, &kept));
	close(lease);
	succeeds(read_at(&alice, opened("file"), 0));
}
END_TEST

static struct fsal_inode inode_at(struct fsal_volume *through, const char *name)
{
	struct fsal_entry root;
	struct fsal_file directory;

	succeeds(fsal_root(through, &root));
	succeeds(fsal_find(&superuser, through, &root.id, &directory));
	succeeds(look_up(&superuser, &directory, name));
	fsal_release(&directory);
	return fsal_inode_of(through, &found.id);
}

START_TEST(an_inode_is_the_same_through_any_volume_and_differs_from_its_successor)
{
	struct fsal_volume *inner;
	char path[PATH_MAX];

	serve(_i);
	put_directory("inner", ALICE, 0777);
	put("file", "", ALICE, 0666);
	put("other", "", ALICE, 0666);
	locally(link("file", "inner/link"));
	ck_assert(realpath("inner", path));
	succeeds(attach(path, 2, &inner));

	struct fsal_inode file = inode_at(volume, "file");
	struct fsal_inode link = inode_at(inner, "link");
	struct fsal_inode other = inode_at(volume, "other");

	ck_assert_uint_eq(file.number, status_of("file").st_ino);
	ck_assert(fsal_same_inode(&file, &link) && !fsal_same_inode(&file, &other));

	/* A later file with the same inode number has another generation. */
	link.generation++;
	ck_assert(!fsal_same_inode(&file, &link));
}
END_TEST

START_TEST(acting_as_itself_drops_the_callers_user_and_groups)
{
	serve(_i);
	put_directory("shared", ALICE, 0777);
	succeeds(make(&bob_in_staff, opened("shared"), "by bob", FSAL_REGULAR, 0644));
	ck_assert_int_eq(getgroups(0, NULL), 1);
	fsal_act_as_self(backend);
	ck_assert_int_eq(getgroups(0, NULL), 0);
	write_text("by the daemon", "");

	struct stat made = status_of("by the daemon");

	ck_assert(made.st_uid == 0 && made.st_gid == 0);
}
END_TEST

void add_open_file_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "open files");

	add_for_both_kinds(tests, an_open_file_outlasts_its_name_and_its_mode);
	add_for_both_kinds(tests, an_open_file_does_only_what_it_was_opened_for);
	add_for_both_kinds(tests, no_open_waits_for_a_lease);
	add_for_both_kinds(tests,
			   an_inode_is_the_same_through_any_volume_and_differs_from_its_successor);
	add_for_both_kinds(tests, acting_as_itself_drops_the_callers_user_and_groups);
}
