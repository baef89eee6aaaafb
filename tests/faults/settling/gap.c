/* A local program changes the same files between the kill and the next start. */
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/faults/settling/describe.h"
#include "tests/faults/settling/suite.h"

/* Where the call is cut off. */
#define ANNOUNCED \
	{ \
		FAULTY_ANNOUNCEMENT, FAULTY_KILL, .after = false \
	}
#define BEFORE(name) \
	{ \
		FAULTY_OP(name), FAULTY_KILL, .after = false \
	}
#define AFTER(name) \
	{ \
		FAULTY_OP(name), FAULTY_KILL, .after = true \
	}

/* Makes the file, or keeps its inode. */
static void rewrite(const char *name)
{
	local_file(name, "a local program's work", 0644);
}

static void overwrite(const char *name)
{
	local_data(name, keep_repeated('x', FILE_SIZE), FILE_SIZE, 0644);
}

static void replace(const char *name)
{
	rewrite("temporary");
	must(rename("temporary", name));
}

static void make_directory(const char *name)
{
	local_directory(name, 0700);
}

static void make_full_directory(const char *name)
{
	make_directory(name);
	rewrite(keep_text("%s/inside", name));
}

static void make_symlink(const char *name)
{
	must(symlink("elsewhere", name));
}

static void change_mode(const char *name)
{
	must(chmod(name, 0711));
}

static void set_xattr(const char *name)
{
	must(setxattr("file", name, "local", 5, 0));
}

static const struct meddling {
	const char *kind;
	struct faulty_rule kill;
	void (*act)(const char *name);
	const char *name;
	uint32_t status; /* of the retry. The versions agree on these numbers. */
} meddlings[] = {
	{ "REMOVE", AFTER(remove), rewrite, "file", NFS3_OK },
	{ "REMOVE", ANNOUNCED, replace, "file", NFS3_OK },
	{ "RMDIR", AFTER(remove), make_directory, "empty", NFS3_OK },
	{ "RENAME", AFTER(rename), rewrite, "file", NFS3_OK },
	{ "RENAME", AFTER(rename), replace, "new", NFS3_OK },
	{ "RENAME", ANNOUNCED, rewrite, "new", NFS3ERR_EXIST },
	{ "RENAME over a file", AFTER(rename), rewrite, "file", NFS3_OK },
	{ "RENAME over a file", AFTER(rename), replace, "other", NFS3_OK },
	{ "RENAME over a file", ANNOUNCED, replace, "other", NFS3ERR_EXIST },
	{ "RENAME over a file", ANNOUNCED, replace, "file", NFS3ERR_NOENT },
	{ "RENAME to another directory", AFTER(rename), make_directory, "empty", NFS3_OK },
	{ "RENAME to another directory", ANNOUNCED, make_directory, "sub/new", NFS3ERR_EXIST },
	{ "CREATE with size 0", ANNOUNCED, rewrite, "new", NFS3_OK },
	{ "CREATE with size 0", AFTER(make), rewrite, "new", NFS3_OK },
	{ "unchecked CREATE", ANNOUNCED, rewrite, "new", NFS3_OK },
	{ "guarded CREATE", ANNOUNCED, rewrite, "new", NFS3ERR_EXIST },
	{ "exclusive CREATE", ANNOUNCED, rewrite, "new", NFS3ERR_EXIST },
	{ "MKDIR", ANNOUNCED, make_full_directory, "new", NFS3ERR_EXIST },
	{ "SYMLINK", ANNOUNCED, make_symlink, "new", NFS3ERR_EXIST },
	{ "MKNOD", ANNOUNCED, rewrite, "new", NFS3ERR_EXIST },
	{ "LINK", ANNOUNCED, rewrite, "new", NFS3ERR_EXIST },
	{ "truncating CREATE", BEFORE(setattr), rewrite, "file", NFS3_OK },
	{ "truncating CREATE", AFTER(setattr), rewrite, "file", NFS3_OK },
	{ "truncating CREATE", AFTER(setattr), overwrite, "file", NFS3ERR_IO },
	{ "truncating CREATE", AFTER(setattr), replace, "file", NFS3_OK },
	{ "SETATTR of the mode", BEFORE(setattr), change_mode, "file", NFS3_OK },
	{ "SETATTR of the mode", AFTER(setattr), change_mode, "file", NFS3_OK },
	{ "SETATTR of everything", AFTER(setattr), rewrite, "file", NFS3_OK },
	{ "SETATTR of everything", AFTER(setattr), change_mode, "file", NFS3_OK },

	{ "SETACL", AFTER(set_acls), change_mode, "sub", NFS3_OK },
	{ "creating SETXATTR", BEFORE(set_xattr), set_xattr, "user.new", NFS3ERR_EXIST },
	{ "replacing SETXATTR", AFTER(set_xattr), set_xattr, "user.old", NFS3_OK },
	{ "REMOVEXATTR", AFTER(set_xattr), set_xattr, "user.old", NFS3_OK },
	{ "DEALLOCATE", AFTER(allocate), overwrite, "file", NFS3ERR_IO },
};

static struct call cut_off(const struct kind *kind, enum version version, struct faulty_rule kill)
{
	scene_set(version);

	struct call call = kind->build();

	faulty_arm(kill);
	get_killed_by(call);
	faulty_forget_rules();
	return call;
}

static void meddle(const struct meddling *meddling, int index, enum version version)
{
	struct call call = cut_off(kind_named(meddling->kind), version, meddling->kill);
	const char *label = keep_text("case %d, %s in version %s", index, meddling->kind,
				      version_name(version));

	meddling->act(meddling->name);

	const char *left = describe_files();

	scene_resume();

	uint32_t status = status_of(call, scene_ask(call));
	const char *found = describe_files();

	ck_assert_msg(strcmp(found, left) == 0, "%s: the files are %s instead of %s", label, found,
		      left);
	ck_assert_msg(status == meddling->status, "%s: the retry gave %u", label, status);
	ck_assert_msg(recovery("conflicts") == 1, "%s: %jd conflicts were counted", label,
		      (intmax_t)recovery("conflicts"));
}

START_TEST(a_local_change_in_the_gap_stays_and_is_counted)
{
	serve(NULL);
	for (enum version version = V2; version <= V4_2; version <<= 1)
		if (kind_named(meddlings[_i].kind)->versions & version)
			meddle(&meddlings[_i], _i, version);
}
END_TEST

/* No rule can act between the back end's system calls, so this test makes the first ones itself. */
START_TEST(a_setattr_that_was_cut_off_between_its_system_calls_is_finished)
{
	const struct kind *kind = kind_named("guarded SETATTR");

	serve(NULL);
	scene_set(V3);
	succeeds(kind->build());

	const char *undisturbed = describe_files();

	for (enum version version = V3; version <= V4_2; version <<= 1) {
		struct call call = cut_off(kind, version, (struct faulty_rule)BEFORE(setattr));

		must(truncate("file", 5));
		if (_i >= 1)
			must(chown("file", BOB, BOB));
		if (_i >= 2)
			must(chmod("file", 04750));
		scene_resume();
		ck_assert_str_eq(describe_files(), undisturbed);
		ck_assert_int_eq(local_status("file").st_atime, 3000);
		ck_assert_int_eq(recovery("conflicts"), 0);
		ck_assert_uint_eq(status_of(call, scene_ask(call)), NFS3_OK);
	}
}
END_TEST

void add_gap_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_local_change_in_the_gap_stays_and_is_counted, 0,
			    COUNT_OF(meddlings));
	tcase_add_loop_test(tests, a_setattr_that_was_cut_off_between_its_system_calls_is_finished,
			    0, 3);
}
