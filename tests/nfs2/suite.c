/* NFSv2 and MOUNT versions 1 and 2, through a raw client. */
#include "tests/nfs2/suite.h"

#include <unistd.h>

void serve2(const char *directory, const char *options, const char *const *flags)
{
	serve_exports(keep_text("%s 127.0.0.1(%s)\n", directory,
				options ? options : "rw,no_root_squash,insecure"),
		      flags);
	must(chdir(directory));

	struct result2 mounted = old_mount(&client, MOUNT_V1, directory);

	ck_assert_uint_eq(mounted.status, MNT3_OK);
	root = mounted.handle;
}

void use_udp(bool udp)
{
	client = dial((struct route){ .udp = udp });
}

struct result2 expect_status2(struct call call, uint32_t status, int line)
{
	struct result2 result = nfs2_ask(&client, call);

	require(result.status == status, "line %d: procedure %u gave %u instead of %u", line,
		call.procedure, result.status, status);
	return result;
}

struct handle look_up(const char *name)
{
	return works(nfs2_at(NFS2_LOOKUP, root, name)).handle;
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("nfs2", &tests);

	test_needs_filesystems();
	add_file_tests(tests);
	add_size_tests(tests);
	add_listing_tests(tests);
	add_sharing_tests(tests);
	add_mount_tests(tests);
	return suite;
}
