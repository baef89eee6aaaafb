/* Each call has its caller's rights, and no more. */
#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "tests/support/fsal/fixture.h"

START_TEST(the_mode_decides_for_others)
{
	serve(_i);
	ck_assert(fsal_acts_as_callers(backend));
	put("file", "text", ALICE, 0);
	locally(chown("file", ALICE, STAFF));
	for (mode_t bits = 0; bits <= 7; bits++) {
		locally(chmod("file", bits << 3 | (7 - bits)));

		struct fsal_file *file = opened("file");

		ck_assert_uint_eq(rights_of(&bob_in_staff, file), bits);
		ck_assert_uint_eq(rights_of(&bob, file), 7 - bits);
		expect(bits & (R_OK | X_OK) ? FSAL_OK : FSAL_ACCES,
		       read_at(&bob_in_staff, file, 0));
		expect(bits & W_OK ? FSAL_OK : FSAL_ACCES, write_at(&bob_in_staff, file, 0, "t"));
		expect(bits & W_OK ? FSAL_OK : FSAL_ACCES, resize(&bob_in_staff, file, 4));
	}
}
END_TEST

START_TEST(access_answers_only_what_was_asked)
{
	unsigned rights = FSAL_MAY_WRITE;

	serve(_i);
	put("file", "", ALICE, 0777);
	succeeds(fsal_access(&bob, opened("file"), &rights));
	ck_assert_uint_eq(rights, FSAL_MAY_WRITE);
}
END_TEST

START_TEST(the_owner_passes_the_mode_but_access_does_not_say_so)
{
	serve(_i);
	put("file", "text", ALICE, 0);
	ck_assert_uint_eq(rights_of(&alice, opened("file")), 0);
	succeeds(write_at(&alice, opened("file"), 0, "n"));
	succeeds(resize(&alice, opened("file"), 3));
	succeeds(read_at(&alice, opened("file"), 0));
	ck_assert_str_eq(text_read, "nex");
	ck_assert_uint_eq(mode_of("file"), 0);

	/* Her descriptors are still cached. */
	expect(FSAL_ACCES, read_at(&bob, opened("file"), 0));
	expect(FSAL_ACCES, write_at(&bob, opened("file"), 0, "x"));
	locally(chown("file", BOB, BOB));
	expect(FSAL_ACCES, read_at(&alice, opened("file"), 0));
}
END_TEST

static void grant_bob(const char *path, uint16_t rights, uint16_t others)
{
	const uint32_t no_id = (uint32_t)ACL_UNDEFINED_ID;
	struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { htole32(POSIX_ACL_XATTR_VERSION) },
		  { { htole16(ACL_USER_OBJ), htole16(6), no_id },
		    { htole16(ACL_USER), htole16(rights), htole32(BOB) },
		    { htole16(ACL_GROUP_OBJ), 0, no_id },
		    { htole16(ACL_MASK), htole16(7), no_id },
		    { htole16(ACL_OTHER), htole16(others), no_id } } };

	locally(setxattr(path, "system.posix_acl_access", &acl, sizeof(acl), 0));
}

START_TEST(an_acl_grants_and_denies)
{
	serve(_i);
	put("file", "text", 0, 0600);
	grant_bob("file", ACL_READ | ACL_WRITE, 0);
	ck_assert_uint_eq(rights_of(&bob, opened("file")), FSAL_MAY_READ | FSAL_MAY_WRITE);
	succeeds(write_at(&bob, opened("file"), 0, "n"));
	succeeds(read_at(&bob, opened("file"), 0));
	expect(FSAL_ACCES, read_at(&alice, opened("file"), 0));

	grant_bob("file", 0, ACL_READ | ACL_WRITE);
	ck_assert_uint_eq(rights_of(&bob, opened("file")), 0);
	expect(FSAL_ACCES, write_at(&bob, opened("file"), 0, "n"));
	expect(FSAL_ACCES, read_at(&bob, opened("file"), 0));
	succeeds(read_at(&alice, opened("file"), 0));
}
END_TEST

START_TEST(a_directories_mode_guards_its_names)
{
	static struct page page = { .room = 5 };

	serve(_i);
	put_directory("hers", ALICE, 0700);
	put("hers/file", "", BOB, 0666);
	put("his", "", BOB, 0666);

	struct fsal_file *hers = opened("hers");

	expect(FSAL_ACCES, look_up(&bob, hers, "file"));
	expect(FSAL_ACCES, look_up(&bob, hers, "absent"));
	locally(chmod("hers", 0711));
	succeeds(look_up(&bob, hers, "file"));
	expect(FSAL_ACCES, list_page(&bob, hers, 0, &page));
	locally(chmod("hers", 0755));
	succeeds(list_page(&bob, hers, 0, &page));
	expect(FSAL_ACCES, make(&bob, hers, "new", FSAL_REGULAR, 0644));
	expect(FSAL_ACCES, make(&bob, hers, "new", FSAL_DIRECTORY, 0755));
	expect(FSAL_ACCES, fsal_remove(&bob, hers, "file", false));
	expect(FSAL_ACCES, fsal_link(&bob, opened("his"), hers, "new"));
	expect(FSAL_ACCES, fsal_rename(&bob, opened(""), "his", hers, "new"));
	expect(FSAL_ACCES, fsal_rename(&bob, hers, "file", opened(""), "new"));
	locally(chmod("hers", 01777));
	put("hers/own", "", ALICE, 0666);
	expect(FSAL_PERM, fsal_remove(&bob, hers, "own", false));
	succeeds(fsal_remove(&bob, hers, "file", false));
}
END_TEST

START_TEST(an_id_needs_no_rights_on_the_way_to_it)
{
	struct fsal_file directory;

	serve(_i);
	put_directory("closed", ALICE, 0);
	put_directory("closed/open", BOB, 0700);

	struct fsal_id id = id_at("closed/open");

	restart();
	ck_assert_uint_eq(rights_of(&bob, opened("closed")), 0);
	succeeds(fsal_find(&bob, volume, &id, &directory));
	succeeds(make(&bob, &directory, "file", FSAL_REGULAR, 0600));
	ck_assert_uint_eq(found.attr.uid, BOB);
	fsal_release(&directory);
}
END_TEST

START_TEST(some_changes_are_for_the_owner_or_root)
{
	struct fsal_new_attr give = { FSAL_SET_UID, .uid = ALICE };
	struct fsal_new_attr regroup = { FSAL_SET_GID, .gid = STAFF };
	struct fsal_new_attr backdate = { .fields = FSAL_SET_MTIME };
	struct fsal_new_attr touch = { .fields = FSAL_TOUCH_MTIME };

	serve(_i);
	put("file", "", BOB, 0666);

	struct fsal_file *file = opened("file");

	expect(FSAL_PERM, change_mode(&alice, file, 0777));
	expect(FSAL_PERM, fsal_setattr(&alice, file, &backdate));
	succeeds(fsal_setattr(&alice, file, &touch));
	expect(FSAL_PERM, fsal_setattr(&bob, file, &give));
	expect(FSAL_PERM, fsal_setattr(&bob, file, &regroup));
	succeeds(fsal_setattr(&bob_in_staff, file, &regroup));
	succeeds(change_mode(&bob, file, 0644));
	expect(FSAL_ACCES, fsal_setattr(&alice, file, &touch));
	expect(FSAL_PERM, make(&bob, opened(""), "device", FSAL_CHAR_DEVICE, 0666));
}
END_TEST

START_TEST(a_change_by_another_user_clears_set_user_id)
{
	serve(_i);
	put("file", "text", ALICE, 06777);
	succeeds(write_at(&superuser, opened("file"), 0, "x"));
	ck_assert_uint_eq(mode_of("file"), 06777);
	succeeds(write_at(&bob, opened("file"), 0, "x"));
	ck_assert_uint_eq(mode_of("file"), 0777);
	locally(chmod("file", 06777));
	succeeds(resize(&bob, opened("file"), 1));
	ck_assert_uint_eq(mode_of("file"), 0777);
}
END_TEST

START_TEST(a_set_group_id_directory_passes_on_its_group)
{
	serve(_i);
	put_directory("shared", STAFF, 02777);
	succeeds(make(&bob, opened("shared"), "file", FSAL_REGULAR, 0644));
	ck_assert(found.attr.uid == BOB && found.attr.gid == STAFF);
	succeeds(make(&bob, opened("shared"), "directory", FSAL_DIRECTORY, 0755));
	ck_assert(found.attr.gid == STAFF && found.attr.mode == 02755);
	succeeds(make(&bob_in_staff, opened(""), "file", FSAL_REGULAR, 0644));
	ck_assert_uint_eq(found.attr.gid, BOB);
}
END_TEST

START_TEST(the_umask_plays_no_part)
{
	lay_out_directories();
	umask(077);
	start(_i, "../state");
	succeeds(make(&bob, opened(""), "file", FSAL_REGULAR, 0666));
	succeeds(make(&bob, opened(""), "directory", FSAL_DIRECTORY, 0777));
	ck_assert_uint_eq(mode_of("file"), 0666);
	ck_assert_uint_eq(mode_of("directory"), 0777);
}
END_TEST

/* setfsuid(-1) changes nothing, so such a caller would have the rights of the one before. */
START_TEST(id_minus_one_inherits_no_rights)
{
	const struct fsal_context callers[] = { { .uid = UINT32_MAX, .gid = BOB },
						{ .uid = BOB, .gid = UINT32_MAX } };

	serve(_i);
	put_directory("roots", 0, 0770);
	put("secret", "text", 0, 0660);
	for (size_t i = 0; i < COUNT_OF(callers); i++) {
		expect(FSAL_ACCES, make(&callers[i], opened("roots"), "x", FSAL_REGULAR, 0644));
		expect(FSAL_ACCES, read_at(&callers[i], opened("secret"), 0));
		expect(FSAL_ACCES, write_at(&callers[i], opened("secret"), 0, "x"));
	}
}
END_TEST

START_TEST(every_group_of_a_long_list_counts)
{
	uint32_t groups[300];
	struct fsal_context member = { BOB, BOB, .groups = groups };

	serve(_i);
	put("file", "", STAFF, 0040);

	struct fsal_file *file = opened("file");

	for (uint32_t count = 1; count <= COUNT_OF(groups); count++) {
		member.group_count = count;
		groups[count - 1] = STAFF;
		ck_assert_uint_eq(rights_of(&member, file), FSAL_MAY_READ);
		groups[count - 1] = STAFF + count;
		ck_assert_uint_eq(rights_of(&member, file), 0);
	}
}
END_TEST

struct user_at_work {
	const struct fsal_context *who;
	enum fsal_error expected_read;
	struct fsal_id top;
	struct fsal_id staff_only;
	unsigned mistakes;
};

static void *work(void *argument)
{
	struct user_at_work *user = argument;
	struct fsal_file top;
	struct fsal_file file;
	char name[32];

	for (int round = 0; round < 200; round++) {
		snprintf(name, sizeof(name), "%u-%d", user->who->uid, round);
		succeeds(fsal_find(user->who, volume, &user->top, &top));
		succeeds(fsal_find(user->who, volume, &user->staff_only, &file));
		user->mistakes += read_at(user->who, &file, 0) != user->expected_read;
		user->mistakes += make(user->who, &top, name, FSAL_REGULAR, 0600) != FSAL_OK;
		user->mistakes += found.attr.uid != user->who->uid;
		user->mistakes += found.attr.gid != user->who->gid;
		fsal_release(&file);
		fsal_release(&top);
	}
	return NULL;
}

START_TEST(threads_keep_their_identities_apart)
{
	pthread_t thread;

	serve(_i);
	put("file", "text", STAFF, 0040);

	struct user_at_work her = { &alice, FSAL_ACCES, id_at(""), id_at("file"), 0 };
	struct user_at_work him = { &bob_in_staff, FSAL_OK, her.top, her.staff_only, 0 };

	/* The new thread starts with the identity that this one has. */
	succeeds(look_up(&bob_in_staff, opened(""), "file"));
	ck_assert_int_eq(pthread_create(&thread, NULL, work, &her), 0);
	work(&him);
	pthread_join(thread, NULL);
	ck_assert_uint_eq(her.mistakes + him.mistakes, 0);
}
END_TEST

START_TEST(a_thread_can_be_itself_again)
{
	serve(_i);
	succeeds(make(&bob, opened(""), "his", FSAL_REGULAR, 0600));
	fsal_act_as_self(backend);
	write_text("../state/ours", "");
	ck_assert_uint_eq(status_of("../state/ours").st_uid, geteuid());
	ck_assert_uint_eq(status_of("../state/ours").st_gid, getegid());
}
END_TEST

void add_rights_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "rights");

	add_for_both_kinds(tests, the_mode_decides_for_others);
	add_for_both_kinds(tests, access_answers_only_what_was_asked);
	add_for_both_kinds(tests, the_owner_passes_the_mode_but_access_does_not_say_so);
	add_for_both_kinds(tests, an_acl_grants_and_denies);
	add_for_both_kinds(tests, a_directories_mode_guards_its_names);
	add_for_both_kinds(tests, an_id_needs_no_rights_on_the_way_to_it);
	add_for_both_kinds(tests, some_changes_are_for_the_owner_or_root);
	add_for_both_kinds(tests, a_change_by_another_user_clears_set_user_id);
	add_for_both_kinds(tests, a_set_group_id_directory_passes_on_its_group);
	add_for_both_kinds(tests, the_umask_plays_no_part);
	add_for_both_kinds(tests, id_minus_one_inherits_no_rights);
	add_for_both_kinds(tests, every_group_of_a_long_list_counts);
	add_for_both_kinds(tests, threads_keep_their_identities_apart);
	add_for_both_kinds(tests, a_thread_can_be_itself_again);
}
