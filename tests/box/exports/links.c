/* MOUNT follows symbolic links, and the exports are applied to where they lead. */
#include <string.h>
#include <unistd.h>

#include "tests/box/exports/suite.h"

static const struct {
	const char *link;
	const char *target;
	const char *same_as; /* NULL if it is refused */
} links[] = {
	{ "open/current", "v1", SRV "/open/v1" },
	{ "open/absolute", SRV "/open/v1", SRV "/open/v1" },
	{ "open/chain", "../open/current/.", SRV "/open/v1" },
	{ "open/across", "../read-only", SRV "/read-only" },
	{ "from-outside", "open/v1", SRV "/open/v1" },
	{ "open/out", "../private", NULL },
	{ "open/to-the-top", "/", NULL },
	{ "open/to-theirs", "../theirs", NULL },
	{ "open/dangling-out", "../private/missing", NULL },
};

static void serve_links(void)
{
	make_directories(
		WORDS("open", "open/v1", "open/v1/boot", "read-only", "private", "theirs"));
	serve_exports(SRV "/open 127.0.0.1(rw,insecure)\n" SRV "/read-only 127.0.0.1(ro)\n" SRV
			  "/theirs 192.0.2.7\n",
		      NULL);
	for (int i = 0; i < COUNT_OF(links); i++)
		must(symlink(links[i].target, links[i].link));
}

START_TEST(a_link_mounts_what_its_target_would)
{
	serve_links();
	for (int i = 0; i < COUNT_OF(links); i++) {
		const char *path = keep_text(SRV "/%s", links[i].link);

		if (links[i].same_as)
			require(same_handle(mount3(&client, path),
					    mount3(&client, links[i].same_as)),
				"%s mounts something else", path);
		else
			expect_mount(path, MNT3ERR_ACCES);
	}
	ck_assert(same_handle(mount3(&client, SRV "/open/current/boot"),
			      mount3(&client, SRV "/open/v1/boot")));
	fails(nfs3_mkdir(mount3(&client, SRV "/open/across"), "new", with_mode(0755)),
	      NFS3ERR_ROFS);
}
END_TEST

START_TEST(a_stranger_learns_nothing_of_which_paths_exist)
{
	serve_links();
	must(symlink("loop", "open/loop"));
	call_from("127.0.0.2");
	for (const char *const *name = WORDS("open/current", "open/loop", "open/missing",
					     "from-outside", "private", "missing");
	     *name; name++)
		expect_mount(keep_text(SRV "/%s", *name), MNT3ERR_ACCES);
}
END_TEST

START_TEST(a_client_cannot_steer_a_missing_export_with_a_link)
{
	make_directories(WORDS("open", "private"));
	serve_exports(SRV "/open" OPEN SRV "/open/later" OPEN, NULL);
	enter(SRV "/open");
	succeeds(nfs3_symlink(root, "later", SRV "/private"));
	expect_mount(SRV "/open/later", MNT3ERR_ACCES);
	expect_mount(SRV "/private", MNT3ERR_ACCES);
}
END_TEST

START_TEST(nobody_else_can_steer_a_missing_export_from_further_along)
{
	make_directories(WORDS("open", "private"));
	serve_exports(SRV "/open" OPEN SRV "/later" OPEN, NULL);
	if (_i) {
		must(symlink("private", "later"));
		must(lchown("later", ALICE, ALICE));
	} else {
		succeeds(nfs3_symlink(mount3(&client, SRV "/open"), "data", SRV "/private"));
		must(symlink("open/data", "later"));
	}
	expect_mount(SRV "/later", MNT3ERR_ACCES);
	expect_mount(SRV "/private", MNT3ERR_ACCES);
	expect_in(daemon_log(&server), "reload to export it");
}
END_TEST

START_TEST(a_refused_mount_of_the_root_directory_advises_no_export_of_it)
{
	serve_links();
	expect_mount("/", MNT3ERR_ACCES);

	const char *line = strstr(daemon_log(&server), "refused 127.0.0.1 at /: ");

	ck_assert_ptr_nonnull(line);
	ck_assert_ptr_null(strstr(line, "export it"));
}
END_TEST

void add_link_tests(TCase *tests)
{
	tcase_add_test(tests, a_link_mounts_what_its_target_would);
	tcase_add_test(tests, a_stranger_learns_nothing_of_which_paths_exist);
	tcase_add_test(tests, a_client_cannot_steer_a_missing_export_with_a_link);
	tcase_add_loop_test(tests, nobody_else_can_steer_a_missing_export_from_further_along, 0, 2);
	tcase_add_test(tests, a_refused_mount_of_the_root_directory_advises_no_export_of_it);
}
