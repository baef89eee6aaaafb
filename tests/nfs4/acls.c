/* NFSv4's ACLs, which are kept as POSIX ACLs, and the umask. */
#include <fcntl.h>
#include <grp.h>
#include <string.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "tests/nfs4/suite.h"
#include "tests/support/wire/chance.h"
#include "tests/support/wire/nfsacl.h"

#define ACL(...) \
	((struct value4){ .aces = (const struct ace[]){ __VA_ARGS__ }, \
			  .number = sizeof((const struct ace[]){ __VA_ARGS__ }) / \
				    sizeof(struct ace) })

enum {
	ALLOW = ACE4_ACCESS_ALLOWED_ACE_TYPE,
	DENY = ACE4_ACCESS_DENIED_ACE_TYPE,
	GROUP = ACE4_IDENTIFIER_GROUP,
	INHERITED = ACE4_FILE_INHERIT_ACE | ACE4_DIRECTORY_INHERIT_ACE,
	READ = ACE4_READ_DATA,
	WRITE = ACE4_WRITE_DATA | ACE4_APPEND_DATA,
	EXECUTE = ACE4_EXECUTE,

	/* The files of the property tests are ALICE's and STAFF's. */
	USERS = 4,
	GROUPS = 3,
	PEOPLE = USERS << GROUPS,
	TRIALS = 150,
	ACES_MAX = 8,
};

static struct op op_set_acl(struct value4 acl)
{
	return op_set(with_value(FATTR4_ACL, acl));
}

static struct acl_result posix_acls_of(struct handle file)
{
	struct acl_result result =
		nfsacl_ask(&client, nfsacl_with_mask(3, NFSACL3_GETACL, file, NFSACL_MASK_ALL));

	ck_assert_uint_eq(result.status, NFS3_OK);
	return result;
}

static void set_posix_acls(struct handle file, const char *access, const char *inherited)
{
	ck_assert_uint_eq(nfsacl_ask(&client, nfsacl_set(3, file, access, inherited)).status,
			  NFS3_OK);
}

/* Each of the users, in each choice of the groups. */
static struct identity person(int number)
{
	struct identity who = { .uid = ALICE + (uint32_t)number % USERS, .gid = NOBODY };

	for (uint32_t i = 0; i < GROUPS; i++)
		if (number / USERS >> i & 1)
			who.groups[who.group_count++] = STAFF + i;
	return who;
}

/* As the digit of a mode. */
static unsigned rights_by_kernel(const char *path, struct identity who)
{
	unsigned rights = 0;

	must(setgroups(who.group_count, who.groups));
	setfsgid(who.gid);
	setfsuid(who.uid);
	for (int right = X_OK; right <= R_OK; right *= 2)
		rights |= faccessat(AT_FDCWD, path, right, AT_EACCESS) == 0 ? (unsigned)right : 0;
	setfsuid(0);
	setfsgid(0);
	must(setgroups(0, NULL));
	return rights;
}

static bool applies(const struct ace *ace, struct identity who)
{
	bool is_owning_group = strcmp(ace->who, "GROUP@") == 0;

	if (strcmp(ace->who, "EVERYONE@") == 0)
		return true;
	if (strcmp(ace->who, "OWNER@") == 0)
		return who.uid == ALICE;
	if (!is_owning_group && !(ace->flags & GROUP))
		return strcmp(ace->who, keep_text("%u", who.uid)) == 0;
	for (uint32_t i = 0; i < who.group_count; i++)
		if (is_owning_group ? who.groups[i] == STAFF
				    : strcmp(ace->who, keep_text("%u", who.groups[i])) == 0)
			return true;
	return false;
}

/* RFC 7530, 6.2.1. */
static unsigned rights_by_acl(struct value4 acl, struct identity who)
{
	uint32_t decided = 0;
	uint32_t allowed = 0;

	for (const struct ace *ace = acl.aces; ace < acl.aces + acl.number; ace++) {
		if (ace->flags & ACE4_INHERIT_ONLY_ACE || !applies(ace, who))
			continue;
		allowed |= ace->type == ALLOW ? ace->mask & ~decided : 0;
		decided |= ace->mask;
	}
	return (allowed & READ ? R_OK : 0) | ((allowed & WRITE) == WRITE ? W_OK : 0) |
	       (allowed & EXECUTE ? X_OK : 0);
}

static struct handle file_of_alice(const char *name)
{
	local_file(name, "", 0600);
	local_give(name, ALICE, STAFF, 0600);
	return find(name);
}

static const char *and_entry(const char *acl, const char *who)
{
	return keep_text("%s %s:%u", acl, who, chance_below(8));
}

static const char *random_posix_acl(void)
{
	const char *acl = keep_text("u::%u", chance_below(8));

	for (int i = 0; i < USERS - 1; i++)
		if (one_in(2))
			acl = and_entry(acl, keep_text("u:%d", ALICE + i));
	acl = and_entry(acl, "g:");
	for (int i = 0; i < GROUPS; i++)
		if (one_in(2))
			acl = and_entry(acl, keep_text("g:%d", STAFF + i));
	return and_entry(and_entry(acl, "m:"), "o:");
}

START_TEST(a_posix_acl_keeps_its_effect_on_the_way_out_and_back)
{
	serve_new(2, EXT4);
	chance_seed(1);

	struct handle original = file_of_alice("original");
	struct handle copy = file_of_alice("copy");

	for (int trial = 0; trial < TRIALS; trial++) {
		const char *posix = random_posix_acl();

		set_posix_acls(original, posix, NULL);

		struct value4 acl = attribute_of(original, FATTR4_ACL);

		succeeds_on(copy, op_set_acl(acl));
		for (int i = 0; i < PEOPLE; i++) {
			unsigned real = rights_by_kernel("original", person(i));
			unsigned shown = rights_by_acl(acl, person(i));
			unsigned copied = rights_by_kernel("copy", person(i));

			require(shown == real && copied == real,
				"\"%s\" gives person %d the rights %u, but shows %u and copies as "
				"%u",
				posix, i, real, shown, copied);
		}
	}
}
END_TEST

static struct ace random_ace(void)
{
	static const struct ace whom[] = {
		{ .who = "OWNER@" },
		{ .who = "GROUP@" },
		{ .who = "EVERYONE@" },
		{ .who = "1001" },
		{ .who = "1002" },
		{ .flags = GROUP, .who = "2000" },
		{ .flags = GROUP, .who = "2001" },
	};
	struct ace ace = one_of(whom);

	ace.type = one_in(3) ? DENY : ALLOW;
	ace.mask = one_in(2) ? READ : 0;
	ace.mask |= one_in(2) ? WRITE : 0;
	ace.mask |= one_in(2) ? EXECUTE : 0;
	return ace;
}

START_TEST(no_acl_is_stored_as_one_that_allows_more)
{
	serve_new(2, EXT4);
	chance_seed(2);

	struct handle file = file_of_alice("file");
	unsigned ever_allowed = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct ace aces[ACES_MAX];
		struct value4 acl = { .number = chance_below(ACES_MAX + 1), .aces = aces };

		for (uint64_t i = 0; i < acl.number; i++)
			aces[i] = random_ace();
		succeeds_on(file, op_set_acl(acl));
		for (int i = 0; i < PEOPLE; i++) {
			unsigned real = rights_by_kernel("file", person(i));

			require(!(real & ~rights_by_acl(acl, person(i))),
				"in trial %d, person %d gets too much from \"%s\"", trial, i,
				posix_acls_of(file).acls[0]);
			ever_allowed |= real;
		}
	}
	ck_assert_uint_eq(ever_allowed, R_OK | W_OK | X_OK);
}
END_TEST

START_TEST(an_acl_and_the_mode_follow_each_other)
{
	serve_new(_i, EXT4);

	struct handle file = file_of_alice("file");

	ck_assert(attribute_of(file, FATTR4_ACLSUPPORT).number & ACL4_SUPPORT_ALLOW_ACL);
	succeeds_on(file, op_set_acl(ACL({ ALLOW, 0, READ | WRITE, "OWNER@" },
					 { ALLOW, 0, READ | WRITE, "1002" },
					 { ALLOW, GROUP, EXECUTE, "2001" },
					 { ALLOW, 0, READ, "EVERYONE@" })));
	ck_assert_str_eq(posix_acls_of(file).acls[0], "u::6 u:1002:6 g::4 g:2001:5 m::7 o::4");
	ck_assert_uint_eq(attribute_of(file, FATTR4_MODE).number, 0674);
	succeeds_on(file, op_set(with_number(FATTR4_MODE, 0640)));
	ck_assert_uint_eq(rights_by_acl(attribute_of(file, FATTR4_ACL), person(1)), R_OK);
	succeeds_on(file, op_set_acl(ACL({ ALLOW, 0, READ | EXECUTE, "OWNER@" })));
	ck_assert_uint_eq(local_status("file").st_mode & ALLPERMS, 0500);
	ck_assert_uint_eq(rights_by_kernel("file", person(1)), 0);
}
END_TEST

START_TEST(inherited_entries_are_the_default_acl)
{
	serve_new(1, EXT4);

	struct handle directory = new_directory("directory", 0755);
	struct handle copy = new_directory("copy", 0700);

	succeeds_on(directory,
		    op_set_acl(ACL({ ALLOW, INHERITED, READ | WRITE | EXECUTE, "OWNER@" },
				   { ALLOW, INHERITED | ACE4_INHERIT_ONLY_ACE, READ, "1002" },
				   { ALLOW, 0, EXECUTE, "EVERYONE@" })));
	ck_assert_str_eq(posix_acls_of(directory).acls[1], "u::7 u:1002:4 g::0 m::4 o::0");
	ck_assert_uint_eq(local_status("directory").st_mode & ALLPERMS, 0711);
	succeeds_on(copy, op_set_acl(attribute_of(directory, FATTR4_ACL)));
	ck_assert_str_eq(posix_acls_of(copy).acls[1], posix_acls_of(directory).acls[1]);
	nfs4_create(nfs, directory, "file");
	ck_assert_uint_eq(rights_by_kernel("directory/file", person(1)), R_OK);
	succeeds_on(directory, op_set_acl(ACL({ ALLOW, 0, READ | WRITE | EXECUTE, "OWNER@" })));
	ck_assert_str_eq(posix_acls_of(directory).acls[1], "");
}
END_TEST

START_TEST(an_acl_given_at_creation_is_applied)
{
	struct attributes4 given = with_value(
		FATTR4_ACL, ACL({ ALLOW, 0, READ | WRITE, "OWNER@" }, { ALLOW, 0, READ, "1002" }));

	serve_new(_i, EXT4);
	act_as(ALICE);

	struct open_file file = nfs4_open(
		nfs, root, (struct opening){ .name = "file", .create = true, .attributes = given });

	ck_assert(bitmap_has(file.result.set, FATTR4_ACL));
	ck_assert(bitmap_has(succeeds_on(root, op_create(NF4DIR, "inner", given)).set, FATTR4_ACL));
	ck_assert_str_eq(posix_acls_of(file.handle).acls[0], "u::6 u:1002:4 g::0 m::4 o::0");
	ck_assert_str_eq(posix_acls_of(find("inner")).acls[0], "u::6 u:1002:4 g::0 m::4 o::0");
}
END_TEST

START_TEST(an_acl_that_cannot_be_kept_is_refused)
{
	serve_new(1, EXT4);

	struct handle file = file_of_alice("file");
	struct op open_up = op_set_acl(ACL({ ALLOW, 0, READ, "EVERYONE@" }));

	fails_on(file, op_set_acl(ACL({ ACE4_SYSTEM_AUDIT_ACE_TYPE, 0, READ, "OWNER@" })),
		 NFS4ERR_ATTRNOTSUPP);
	fails_on(file, op_set_acl(ACL({ ALLOW, INHERITED, READ, "OWNER@" })), NFS4ERR_ATTRNOTSUPP);
	fails_on(file, op_set_acl(ACL({ ALLOW, 0, READ, "bob@example.org" })), NFS4ERR_BADOWNER);
	act_as(BOB);
	fails_on(file, open_up, NFS4ERR_PERM);
	act_as(ALICE);
	reload_with(DISK " localhost(rw,insecure,no_acl)\n");
	fails_on(file, open_up, NFS4ERR_ATTRNOTSUPP);
	ck_assert_uint_eq(attribute_of(file, FATTR4_ACLSUPPORT).number, 0);
	ck_assert_uint_eq(local_status("file").st_mode & ALLPERMS, 0600);
}
END_TEST

static struct attributes4 with_umask(uint32_t mode, uint32_t mask)
{
	return with_value(FATTR4_MODE_UMASK, (struct value4){ .number = mode, .second = mask });
}

static void make_with_umask(struct handle directory)
{
	struct opening opening = { .name = "file",
				   .create = true,
				   .attributes = with_umask(0666, 027) };

	nfs4_open(nfs, directory, opening);
	opening.name = "exclusive";
	opening.how = EXCLUSIVE4_1;
	nfs4_open(nfs, directory, opening);
	succeeds_on(directory, op_create(NF4FIFO, "fifo", with_umask(0666, 027)));
	succeeds_on(directory, op_create(NF4DIR, "directory", with_umask(0777, 027)));
}

START_TEST(the_umask_counts_only_where_there_is_no_default_acl)
{
	serve_new(2, EXT4);
	set_posix_acls(new_directory("shared", 0777), NULL, "u::7 u:1002:7 g::7 m::7 o::5");
	act_as(_i ? ALICE : 0);
	make_with_umask(root);
	make_with_umask(find("shared"));
	for (const char *const *name = WORDS("file", "exclusive", "fifo"); *name; name++) {
		ck_assert_uint_eq(local_status(*name).st_mode & ALLPERMS, 0640);
		ck_assert_uint_eq(local_status(keep_text("shared/%s", *name)).st_mode & ALLPERMS,
				  0664);
	}
	ck_assert_uint_eq(local_status("directory").st_mode & ALLPERMS, 0750);
	ck_assert_uint_eq(local_status("shared/directory").st_mode & ALLPERMS, 0775);
	ck_assert_uint_eq(rights_by_kernel("shared/file", person(1)), R_OK | W_OK);
}
END_TEST

START_TEST(under_no_acl_the_umask_always_counts)
{
	serve_new(2, EXT4);
	set_posix_acls(new_directory("shared", 0777), NULL, "u::7 u:1002:7 g::7 m::7 o::5");
	reload_with(DISK " localhost(rw,insecure,no_acl)\n");
	make_with_umask(find("shared"));
	ck_assert_uint_eq(local_status("shared/file").st_mode & ALLPERMS, 0640);
	ck_assert_uint_eq(local_status("shared/exclusive").st_mode & ALLPERMS, 0640);
	ck_assert_uint_eq(local_status("shared/directory").st_mode & ALLPERMS, 0750);
}
END_TEST

/* RFC 8275, section 4. */
START_TEST(a_umask_is_refused_where_it_has_no_meaning)
{
	struct attributes4 both =
		and_value(with_umask(0777, 022), FATTR4_MODE, (struct value4){ .number = 0777 });

	serve_directory(2, SRV);
	fails_on(root, op_create(NF4DIR, "new", both), NFS4ERR_INVAL);
	fails_on(root, op_create(NF4DIR, "new", with_umask(0777, 01022)), NFS4ERR_INVAL);
	fails_on(root, op_set(with_umask(0777, 022)), NFS4ERR_INVAL);
	ck_assert(!local_exists("new"));
}
END_TEST

void add_acl_tests(TCase *tests)
{
	tcase_add_test(tests, a_posix_acl_keeps_its_effect_on_the_way_out_and_back);
	tcase_add_test(tests, no_acl_is_stored_as_one_that_allows_more);
	tcase_add_loop_test(tests, an_acl_and_the_mode_follow_each_other, 0, MINOR_VERSIONS);
	tcase_add_test(tests, inherited_entries_are_the_default_acl);
	tcase_add_loop_test(tests, an_acl_given_at_creation_is_applied, 0, MINOR_VERSIONS);
	tcase_add_test(tests, an_acl_that_cannot_be_kept_is_refused);
	tcase_add_loop_test(tests, the_umask_counts_only_where_there_is_no_default_acl, 0, 2);
	tcase_add_test(tests, under_no_acl_the_umask_always_counts);
	tcase_add_test(tests, a_umask_is_refused_where_it_has_no_meaning);
}
