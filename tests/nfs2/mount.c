/* MOUNT versions 1 and 2. */
#include <unistd.h>

#include "tests/nfs2/suite.h"

static struct xdr ask(uint32_t version, uint32_t procedure, const char *path)
{
	return rpc_results(rpc_ask(&client, old_mount_call(version, procedure, path)));
}

static int mounts_listed(uint32_t version)
{
	struct xdr list = ask(version, MOUNT1_DUMP, NULL);
	int count = 0;

	for (; get_bool(&list); count++) {
		ck_assert_str_eq(get_text(&list), "127.0.0.1");
		expect_in(get_text(&list), SRV);
	}
	get_end(&list);
	return count;
}

START_TEST(both_versions_mount_list_and_unmount)
{
	uint32_t version = _i;

	serve2(SRV, NULL, NULL);
	use_udp(version == 2);
	local_directory("inner", 0755);
	ck_assert(same_handle(old_mount(&client, version, SRV "/inner").handle, look_up("inner")));
	ck_assert_uint_eq(old_mount(&client, version, SRV "/missing").status, MNT3ERR_NOENT);
	ck_assert_uint_eq(old_mount(&client, version, "/run").status, MNT3ERR_ACCES);
	ck_assert_int_eq(mounts_listed(version), 2);
	ask(version, MOUNT1_UMNT, SRV);
	ck_assert_int_eq(mounts_listed(version), 1);
	ask(version, MOUNT1_UMNTALL, NULL);
	ck_assert_int_eq(mounts_listed(version), 0);

	for (uint32_t procedure = MOUNT1_EXPORT; procedure <= MOUNT1_EXPORTALL; procedure++) {
		struct xdr list = ask(version, procedure, NULL);

		ck_assert(get_bool(&list));
		ck_assert_str_eq(get_text(&list), SRV);
		ck_assert(get_bool(&list));
		ck_assert_str_eq(get_text(&list), "127.0.0.1");
		ck_assert(!get_bool(&list));
		ck_assert(!get_bool(&list));
		get_end(&list);
	}
	call_from("127.0.0.2");
	ck_assert_uint_eq(old_mount(&client, version, SRV).status, MNT3ERR_ACCES);
}
END_TEST

/* The words of Sun's ppathcnf. The lowest bit of its mask says that all of it failed. */
enum {
	LINK_MAX_WORD = 0,
	NAME_MAX_WORD = 3,
	PATH_MAX_WORD = 4,
	MASK_WORD = 8,
	PATHCONF_WORDS = 10,
};

static const uint32_t *limits_of(const char *path)
{
	struct xdr results = ask(2, MOUNT2_PATHCONF, path);
	uint32_t *words = keep(PATHCONF_WORDS * sizeof(*words));

	for (int i = 0; i < PATHCONF_WORDS; i++)
		words[i] = get_u32(&results);
	get_end(&results);
	return words;
}

START_TEST(only_version_2_has_pathconf)
{
	mount_new(EXT4, DISK);
	serve2(DISK, NULL, NULL);
	ask(2, MOUNT1_UMNTALL, NULL);

	const uint32_t *limits = limits_of(DISK);

	ck_assert_uint_eq(limits[LINK_MAX_WORD], pathconf(DISK, _PC_LINK_MAX));
	ck_assert_uint_eq(limits[NAME_MAX_WORD], 255);
	ck_assert_uint_eq(limits[PATH_MAX_WORD], 1024);
	ck_assert_uint_eq(limits[MASK_WORD] & 1, 0);
	ck_assert_int_eq(mounts_listed(2), 0);
	limits = limits_of(SRV);
	ck_assert(limits[MASK_WORD] & 1 && !limits[NAME_MAX_WORD]);
	for (uint32_t version = 1; version <= 3; version += 2)
		ck_assert_uint_eq(
			rpc_ask(&client, old_mount_call(version, MOUNT2_PATHCONF, DISK)).status,
			PROC_UNAVAIL);
}
END_TEST

void add_mount_tests(TCase *tests)
{
	tcase_add_loop_test(tests, both_versions_mount_list_and_unmount, 1, 3);
	tcase_add_test(tests, only_version_2_has_pathconf);
}
