/* The MOUNT protocol. */
#include <string.h>
#include <unistd.h>

#include "tests/support/wire/wire.h"

static const char *inside(const char *path)
{
	return keep_text("%s/%s", server.directory, path);
}

static uint32_t status_of(const char *path)
{
	return mount3_try(&client, path).status;
}

/* The result of DUMP, as lines of "HOST PATH". */
static const char *mounts(void)
{
	struct xdr list = rpc_results(rpc_ask(&client, mount3_call(MOUNT3_DUMP, NULL)));
	const char *lines = "";

	while (get_bool(&list)) {
		const char *host = get_text(&list);

		lines = keep_text("%s%s %s\n", lines, host, get_text(&list));
	}
	get_end(&list);
	return lines;
}

static bool is_mounted(const char *host, const char *path)
{
	return strstr(mounts(), keep_text("%s %s\n", host, path));
}

static void ask_for_nothing(const struct client *asker, uint32_t procedure, const char *path)
{
	struct xdr results = rpc_results(rpc_ask(asker, mount3_call(procedure, path)));

	get_end(&results);
}

START_TEST(mnt_gives_the_directory_on_every_transport)
{
	serve(NULL);

	struct client other = dial((struct route){ .udp = _i & 1, .to = _i & 2 ? "::1" : NULL });
	struct mounted mounted = mount3_try(&other, server.directory);

	ask_for_nothing(&other, MOUNT3_NULL, NULL);
	ck_assert_uint_eq(mounted.status, MNT3_OK);
	ck_assert(mounted.offers_auth_sys);
	expect_attributes(nfs3_ask(&other, nfs3_getattr(mounted.handle)).attributes, ".");
}
END_TEST

START_TEST(a_subdirectory_can_be_mounted)
{
	serve(NULL);
	local_directory("a", 0755);

	struct handle deep = new_directory("a/b c", 0755);

	ck_assert(same_handle(mount3(&client, inside("a/b c")), deep));
	ck_assert(same_handle(mount3(&client, inside("/a//./b c/")), deep));
	ck_assert(same_handle(mount3(&client, inside("")), root));
}
END_TEST

START_TEST(only_an_existing_directory_can_be_mounted)
{
	serve(NULL);
	local_file("file", "", 0644);
	ck_assert_uint_eq(status_of(inside("missing")), MNT3ERR_NOENT);
	ck_assert_uint_eq(status_of(inside("file")), MNT3ERR_NOTDIR);
	ck_assert_uint_eq(status_of(inside("file/below")), MNT3ERR_NOTDIR);
	ck_assert_uint_eq(status_of(inside(keep_repeated('n', 256))), MNT3ERR_NAMETOOLONG);
	ck_assert_uint_ne(status_of(""), MNT3_OK);
}
END_TEST

/* The answer is the same whether the path exists or not. */
START_TEST(what_is_not_exported_is_refused)
{
	const char *sibling = keep_text("%s-private", server.directory);

	serve(NULL);
	local_directory(sibling, 0755);
	ck_assert_uint_eq(status_of("/"), MNT3ERR_ACCES);
	ck_assert_uint_eq(status_of("/no/such/directory"), MNT3ERR_ACCES);
	ck_assert_uint_eq(status_of(sibling), MNT3ERR_ACCES);
	ck_assert_uint_eq(status_of(server.state), MNT3ERR_ACCES);
}
END_TEST

START_TEST(no_path_leads_out)
{
	const char *sibling = keep_text("%s-private", server.directory);

	serve(NULL);
	local_directory(sibling, 0755);
	local_directory("directory", 0755);
	must(symlink(sibling, "absolute"));
	must(symlink("..", "up"));

	const char *const *paths =
		WORDS("..", "directory/../..", "absolute", "absolute/", "up",
		      keep_text("../%s", basename(sibling)), keep_text("up/%s", basename(sibling)));

	for (; *paths; paths++) {
		struct mounted mounted = mount3_try(&client, inside(*paths));

		ck_assert_msg(mounted.status != MNT3_OK || same_handle(mounted.handle, root),
			      "%s was mounted", *paths);
	}
}
END_TEST

START_TEST(a_path_is_not_cut_at_a_nul)
{
	struct call call = mount3_call(MOUNT3_MNT, NULL);

	serve(NULL);
	put_opaque(&call.arguments, keep_text("%s%cmore", server.directory, 0),
		   strlen(server.directory) + 5);

	struct reply reply = rpc_ask(&client, call);

	ck_assert(reply.status == GARBAGE_ARGS || get_u32(&reply.message) != MNT3_OK);
}
END_TEST

START_TEST(dump_follows_mnt_umnt_and_umntall)
{
	serve(WORDS("--allow", "127.0.0.0/8"));
	local_directory("a", 0755);
	local_directory("b", 0755);

	struct client other = dial((struct route){ .udp = true, .from = "127.0.0.2" });

	mount3(&client, server.directory);
	status_of(inside("missing"));
	ck_assert_str_eq(mounts(), keep_text("127.0.0.1 %s\n", server.directory));

	mount3(&client, inside("a"));
	mount3(&other, inside("a"));
	mount3(&other, inside("b"));
	ask_for_nothing(&client, MOUNT3_UMNT, inside("a"));
	ask_for_nothing(&client, MOUNT3_UMNT, "/never/mounted");
	ck_assert(!is_mounted("127.0.0.1", inside("a")));
	ck_assert(is_mounted("127.0.0.2", inside("a")));
	ck_assert(is_mounted("127.0.0.2", inside("b")));

	ask_for_nothing(&other, MOUNT3_UMNTALL, NULL);
	ck_assert_str_eq(mounts(), keep_text("127.0.0.1 %s\n", server.directory));
	ask_for_nothing(&client, MOUNT3_UMNTALL, NULL);
	ck_assert_str_eq(mounts(), "");
	succeeds(nfs3_getattr(root));
}
END_TEST

START_TEST(export_lists_each_directory_with_its_clients)
{
	char second[PATH_MAX];
	const char *lines = "\n";
	int count = 0;

	scratch_directory(second);
	serve(WORDS("--allow", "127.0.0.1", "--allow", "127.8.0.0/16", second));

	struct xdr list = rpc_results(rpc_ask(&client, mount3_call(MOUNT3_EXPORT, NULL)));

	while (get_bool(&list)) {
		const char *path = get_text(&list);

		for (; get_bool(&list); count++)
			lines = keep_text("%s%s %s\n", lines, path, get_text(&list));
	}
	get_end(&list);
	ck_assert_int_eq(count, 4);
	for (const char *const *path = WORDS(server.directory, second); *path; path++) {
		ck_assert(strstr(lines, keep_text("\n%s 127.0.0.1\n", *path)));
		ck_assert(strstr(lines, keep_text("\n%s 127.8.0.0/16\n", *path)));
	}
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("mount", &tests);

	tcase_add_loop_test(tests, mnt_gives_the_directory_on_every_transport, 0, 4);
	tcase_add_test(tests, a_subdirectory_can_be_mounted);
	tcase_add_test(tests, only_an_existing_directory_can_be_mounted);
	tcase_add_test(tests, what_is_not_exported_is_refused);
	tcase_add_test(tests, no_path_leads_out);
	tcase_add_test(tests, a_path_is_not_cut_at_a_nul);
	tcase_add_test(tests, dump_follows_mnt_umnt_and_umntall);
	tcase_add_test(tests, export_lists_each_directory_with_its_clients);
	return suite;
}
