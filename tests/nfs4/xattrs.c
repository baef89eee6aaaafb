/* Extended attributes (RFC 8276), which are those of the namespace "user". */
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/nfs4/suite.h"

enum {
	XATTR_RIGHTS = ACCESS4_XAREAD | ACCESS4_XAWRITE | ACCESS4_XALIST,
	VALUE_MAX = 65536,
	NAMES = 50,
};

static struct op op_put(uint32_t option, const char *name, const char *text)
{
	return op_setxattr(option, name, text, strlen(text));
}

static struct op op_get(const char *name)
{
	return op_with_name(OP_GETXATTR, name);
}

static const char *xattr_of(struct handle file, const char *name)
{
	struct xdr value = succeeds_on(file, op_get(name)).data;

	return keep_text("%.*s", (int)value.length, (const char *)value.bytes);
}

static const char *xattrs_of(struct handle file)
{
	struct result4 page = succeeds_on(file, op_listxattrs(0, 4096));

	ck_assert(page.eof);
	return sorted_names(page.entries);
}

static struct handle serve_file(enum filesystem type)
{
	serve_new(2, type);
	return new_file("file", "", 0644);
}

START_TEST(xattrs_are_set_read_listed_and_removed)
{
	struct handle file = serve_file(_i);
	char local[16] = "";

	ck_assert(attribute_of(file, FATTR4_XATTR_SUPPORT).number);
	must(setxattr("file", "user.local", "here", 4, 0));
	succeeds_on(file, op_put(SETXATTR4_EITHER, "remote", "there"));
	succeeds_on(file, op_put(SETXATTR4_EITHER, "empty", ""));
	succeeds_on(root, op_put(SETXATTR4_EITHER, "of the root", "top"));
	must(getxattr("file", "user.remote", local, sizeof(local) - 1));
	ck_assert_str_eq(local, "there");
	ck_assert_str_eq(xattr_of(file, "local"), "here");
	ck_assert_str_eq(xattr_of(file, "empty"), "");
	ck_assert_str_eq(xattr_of(root, "of the root"), "top");
	ck_assert_str_eq(xattrs_of(file), "empty local remote ");
	succeeds_on(file, op_with_name(OP_REMOVEXATTR, "local"));
	ck_assert_str_eq(xattrs_of(file), "empty remote ");
	fails_on(file, op_get("local"), NFS4ERR_NOXATTR);
	fails_on(file, op_with_name(OP_REMOVEXATTR, "local"), NFS4ERR_NOXATTR);
}
END_TEST

START_TEST(setxattr_can_insist_on_a_new_name_or_an_old_one)
{
	struct handle file = serve_file(EXT4);
	uint64_t before = attribute_of(file, FATTR4_CHANGE).number;

	fails_on(file, op_put(SETXATTR4_REPLACE, "name", "first"), NFS4ERR_NOXATTR);

	struct change4 info = succeeds_on(file, op_put(SETXATTR4_CREATE, "name", "second")).change;

	ck_assert(info.before >= before && info.after > info.before);
	ck_assert_uint_eq(info.after, attribute_of(file, FATTR4_CHANGE).number);
	fails_on(file, op_put(SETXATTR4_CREATE, "name", "third"), NFS4ERR_EXIST);
	ck_assert_str_eq(xattr_of(file, "name"), "second");
	succeeds_on(file, op_put(SETXATTR4_REPLACE, "name", "fourth"));
	ck_assert_str_eq(xattr_of(file, "name"), "fourth");
}
END_TEST

START_TEST(values_and_names_may_be_as_long_as_linux_allows)
{
	struct handle file = serve_file(XFS);
	void *value = keep_pattern(VALUE_MAX + 1);
	const char *name = keep_repeated('n', 255 - strlen("user."));

	succeeds_on(file, op_setxattr(SETXATTR4_EITHER, name, value, VALUE_MAX));
	nfs->slot.uncached = true;
	ck_assert(same_bytes(succeeds_on(file, op_get(name)).data,
			     (struct xdr){ .bytes = value, .length = VALUE_MAX }));
	fails_on(file, op_setxattr(SETXATTR4_EITHER, "name", value, VALUE_MAX + 1),
		 NFS4ERR_XATTR2BIG);
	fails_on(file, op_put(SETXATTR4_EITHER, keep_text("%sn", name), ""), NFS4ERR_NAMETOOLONG);
	fails_on(file, op_put(SETXATTR4_EITHER, "", ""), NFS4ERR_INVAL);
}
END_TEST

START_TEST(a_long_list_of_xattrs_comes_in_pages)
{
	struct handle file = serve_file(EXT4);
	const char *listed = " ";
	uint64_t count = 0;

	for (int i = 0; i < NAMES; i++)
		must(setxattr("file", keep_text("user.name%d", i), "", 0, 0));
	for (struct result4 page = { 0 }; !page.eof; count += page.count) {
		page = succeeds_on(file, op_listxattrs(page.cursor.cookie, 100));
		ck_assert(page.size <= 100 && page.count > 0 && count < NAMES);
		listed = keep_text("%s%s", listed, sorted_names(page.entries));
	}
	ck_assert_uint_eq(count, NAMES);
	for (int i = 0; i < NAMES; i++)
		expect_in(listed, keep_text(" name%d ", i));
	fails_on(file, op_listxattrs(0, 20), NFS4ERR_TOOSMALL);
}
END_TEST

START_TEST(the_other_namespaces_are_out_of_reach)
{
	struct handle file = serve_file(EXT4);

	must(setxattr("file", "trusted.secret", "secret", 6, 0));
	ck_assert_str_eq(xattrs_of(file), "");
	fails_on(file, op_get("trusted.secret"), NFS4ERR_NOXATTR);
	succeeds_on(file, op_put(SETXATTR4_EITHER, "security.label", "x"));
	ck_assert_int_eq(getxattr("file", "security.label", NULL, 0), -1);
	ck_assert_int_eq(getxattr("file", "user.security.label", NULL, 0), 1);
}
END_TEST

START_TEST(xattrs_take_the_rights_that_the_data_does)
{
	struct handle file = serve_file(EXT4);
	struct op ask = op_with_word(OP_ACCESS, XATTR_RIGHTS);

	succeeds_on(file, op_put(SETXATTR4_EITHER, "name", "value"));
	ck_assert_uint_eq(succeeds_on(file, ask).rights, XATTR_RIGHTS);
	act_as(ALICE);
	ck_assert_uint_eq(succeeds_on(file, ask).supported, XATTR_RIGHTS);
	ck_assert_uint_eq(succeeds_on(file, ask).rights, ACCESS4_XAREAD | ACCESS4_XALIST);
	fails_on(file, op_put(SETXATTR4_EITHER, "name", "other"), NFS4ERR_ACCESS);
	fails_on(file, op_with_name(OP_REMOVEXATTR, "name"), NFS4ERR_ACCESS);
	ck_assert_str_eq(xattr_of(file, "name"), "value");
	must(chmod("file", 0600));
	ck_assert_uint_eq(succeeds_on(file, ask).rights, 0);
	fails_on(file, op_get("name"), NFS4ERR_ACCESS);
}
END_TEST

START_TEST(a_link_does_not_lead_to_the_xattrs_of_its_target)
{
	struct handle file = serve_file(EXT4);

	succeeds_on(file, op_put(SETXATTR4_EITHER, "name", "value"));
	must(symlink(DISK "/file", "link"));
	ck_assert_str_eq(xattrs_of(find("link")), "");
	fails_on(find("link"), op_get("name"), NFS4ERR_NOXATTR);
	fails_on(find("link"), op_put(SETXATTR4_EITHER, "name", "other"), NFS4ERR_PERM);
	ck_assert_str_eq(xattr_of(file, "name"), "value");
}
END_TEST

/* Linux asks only the root whether the server has them. */
START_TEST(the_pseudo_root_supports_xattrs_and_has_none)
{
	serve_directory(2, SRV);

	struct handle top = nfs4_walk(nfs, "/");

	ck_assert(attribute_of(top, FATTR4_XATTR_SUPPORT).number);
	ck_assert_str_eq(xattrs_of(top), "");
	fails_on(top, op_get("name"), NFS4ERR_NOXATTR);
}
END_TEST

void add_xattr_tests(TCase *tests)
{
	tcase_add_loop_test(tests, xattrs_are_set_read_listed_and_removed, EXT4, BTRFS + 1);
	tcase_add_test(tests, setxattr_can_insist_on_a_new_name_or_an_old_one);
	tcase_add_test(tests, values_and_names_may_be_as_long_as_linux_allows);
	tcase_add_test(tests, a_long_list_of_xattrs_comes_in_pages);
	tcase_add_test(tests, the_other_namespaces_are_out_of_reach);
	tcase_add_test(tests, xattrs_take_the_rights_that_the_data_does);
	tcase_add_test(tests, a_link_does_not_lead_to_the_xattrs_of_its_target);
	tcase_add_test(tests, the_pseudo_root_supports_xattrs_and_has_none);
}
