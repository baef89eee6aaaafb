/* The back end in a process of an ordinary user: Alice's, if the tests were started by root. */
#include <grp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "tests/support/fsal/fixture.h"

static bool was_root;

static void serve_without_privilege(void)
{
	lay_out_directories();
	if (was_root) {
		put("roots", "text", 0, 0600);
		locally(chown(".", ALICE, ALICE));
		locally(chown("../state", ALICE, ALICE));
		locally(setgroups(0, NULL));
		locally(setgid(ALICE));
		locally(setuid(ALICE));
		/* As it would be after an exec. */
		locally(prctl(PR_SET_DUMPABLE, 1));
	}
	/* It must find out for itself that the kernel's handles are of no use. */
	start(FSAL_ID_KERNEL, "../state");
	ck_assert(!fsal_acts_as_callers(backend));
}

static void put_own(const char *path, mode_t mode)
{
	write_text(path, "text");
	locally(chmod(path, mode));
}

static const mode_t closed_modes[] = { 0444, 0200, 0111, 0 };

START_TEST(the_owner_passes_the_mode_and_leaves_it_as_it_was)
{
	put_own("file", closed_modes[_i]);
	succeeds(write_at(&bob, opened("file"), 0, "n"));
	restart();
	succeeds(resize(&bob, opened("file"), 3));
	restart();
	succeeds(fsal_sync(opened("file"), NULL));
	restart();
	succeeds(read_at(&bob, opened("file"), 0));
	ck_assert_str_eq(text_read, "nex");
	ck_assert_uint_eq(mode_of("file"), closed_modes[_i]);
	ck_assert_uint_eq(rights_of(&bob, opened("file")), closed_modes[_i] >> 6);
}
END_TEST

START_TEST(every_caller_has_the_rights_of_the_process)
{
	const struct fsal_context *callers[] = { &superuser, &bob, &bob_in_staff };
	struct fsal_new_attr give = { FSAL_SET_UID, .uid = geteuid() + 1 };

	for (size_t i = 0; i < COUNT_OF(callers); i++) {
		succeeds(make(callers[i], opened(""), "file", FSAL_REGULAR, 0600));
		ck_assert(found.attr.uid == geteuid() && found.attr.gid == getegid());
		ck_assert_uint_eq(rights_of(callers[i], opened("file")), R_OK | W_OK);
		expect(FSAL_PERM, fsal_setattr(callers[i], opened("file"), &give));
		succeeds(fsal_remove(callers[i], opened(""), "file", false));
		expect(FSAL_PERM, make(callers[i], opened(""), "null", FSAL_CHAR_DEVICE, 0666));
	}
}
END_TEST

START_TEST(another_users_file_stays_closed)
{
	ck_assert_uint_eq(rights_of(&superuser, opened("roots")), 0);
	expect(FSAL_ACCES, read_at(&superuser, opened("roots"), 0));
	expect(FSAL_ACCES, write_at(&superuser, opened("roots"), 0, "x"));
	expect(FSAL_PERM, change_mode(&superuser, opened("roots"), 0666));
}
END_TEST

START_TEST(ids_outlive_a_restart_and_a_local_rename)
{
	locally(mkdir("a", 0700));
	locally(mkdir("closed", 0));
	put_own("a/file", 0);

	struct fsal_id id = id_at("a/file");

	stop();
	locally(rename("a", "b"));
	restart();
	assert_leads_to(id, "b/file");
	locally(unlink("b/file"));
	expect(FSAL_STALE, try_open(id));
}
END_TEST

static void *write_first_byte(void *file)
{
	succeeds(write_at(&bob, file, 0, "n"));
	return NULL;
}

START_TEST(a_borrowed_mode_does_not_undo_a_callers_chmod)
{
	pthread_t writer;
	char name[16];

	for (int round = 0; round < 100; round++) {
		snprintf(name, sizeof(name), "%d", round);
		put_own(name, 0444);

		struct fsal_file *file = opened(name);

		ck_assert_int_eq(pthread_create(&writer, NULL, write_first_byte, opened(name)), 0);
		succeeds(change_mode(&bob, file, 0400));
		pthread_join(writer, NULL);
		ck_assert_uint_eq(mode_of(name), 0400);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("fsal without privilege");
	TCase *tests = fsal_case(suite, "unprivileged");

	was_root = geteuid() == 0;
	tcase_add_checked_fixture(tests, serve_without_privilege, NULL);
	add_for_each(tests, the_owner_passes_the_mode_and_leaves_it_as_it_was, closed_modes);
	tcase_add_test(tests, every_caller_has_the_rights_of_the_process);
	tcase_add_test(tests, ids_outlive_a_restart_and_a_local_rename);
	tcase_add_test(tests, a_borrowed_mode_does_not_undo_a_callers_chmod);
	if (was_root)
		tcase_add_test(tests, another_users_file_stays_closed);
	return suite;
}
