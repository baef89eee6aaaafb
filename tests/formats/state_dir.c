/* A new key makes every client's handles stale, so no state directory fault may cause one. */
#include <errno.h>
#include <string.h>
#include <sys/mount.h>

#include "tests/formats/suite.h"
#include "tests/support/wire/nlm.h"

#define KEY "handle-key"

enum mishap {
	FULL,
	READ_ONLY,
	MISHAPS,
};

static void use_small_state_dir(void)
{
	sandbox_mount_tmpfs(server.state, "mode=700,size=1m");
	write_exports(SRV OPEN);
}

static void befall(enum mishap mishap)
{
	if (mishap == READ_ONLY)
		must(mount(NULL, server.state, NULL, MS_REMOUNT | MS_RDONLY, NULL));
	else
		fill_state_disk();
}

/* Returns the key's file. */
static const char *serve_once(void)
{
	serve_exports(SRV OPEN, NULL);
	enter(SRV);
	daemon_stop(&server);
	return local_contents(state_file(KEY), NULL);
}

START_TEST(a_key_that_cannot_be_stored_is_not_used)
{
	use_small_state_dir();
	befall((enum mishap)_i);
	expect_refusal(KEY, strerror(_i == FULL ? ENOSPC : EROFS));
	ck_assert(!local_exists(state_file(KEY)));
}
END_TEST

START_TEST(a_full_directory_keeps_its_key_and_serves)
{
	use_small_state_dir();

	const char *key = serve_once();

	befall(FULL);
	start_again();
	expect_attributes(attributes_of(root), SRV);
	ck_assert_str_eq(local_contents(state_file(KEY), NULL), key);
}
END_TEST

START_TEST(a_read_only_directory_stops_the_start_and_costs_no_handle)
{
	use_small_state_dir();
	serve_once();
	befall(READ_ONLY);

	struct outcome start = daemon_try(&server, NULL);

	ck_assert_int_eq(start.status, 1);
	expect_in(start.errors, keep_text("%s: %s", server.state, strerror(EROFS)));
	must(mount(NULL, server.state, NULL, MS_REMOUNT, NULL));
	start_again();
	expect_attributes(attributes_of(root), SRV);
}
END_TEST

static const struct {
	const char *command;
	const char *reason;
} damages[] = {
	{ ": >" KEY, "is damaged" },
	{ "truncate -s -1 " KEY, "is damaged" },
	{ "sed -i 2y/0123456789abcdef/123456789abcdef0/ " KEY, "is damaged" },
	{ "ln -sf nowhere " KEY, "symbolic links" },
	{ "rm " KEY " && mkdir " KEY, "Is a directory" },
	{ "rm " KEY, "is missing" },
	{ "rm " KEY " volumes", "is missing" },
};

START_TEST(a_damaged_key_stops_the_start_until_it_is_restored)
{
	const char *key = serve_once();

	program_run(WORDS("env", "-C", server.state, "sh", "-c", damages[_i].command));

	const char *const *listing = WORDS("find", server.state, "-printf", "%p %s %C@\n");
	const char *damaged = program_run(listing);

	expect_refusal(KEY, damages[_i].reason);
	ck_assert_str_eq(program_run(listing), damaged);
	program_run(WORDS("rm", "-rf", state_file(KEY)));
	local_file(state_file(KEY), key, 0600);
	start_again();
	expect_attributes(attributes_of(root), SRV);
}
END_TEST

/* These are the commands of docs/upkeep.md. */
START_TEST(a_restored_backup_keeps_the_handles)
{
	serve_exports(SRV OPEN, NULL);
	enter(SRV);

	struct handle file = new_file("file", "text", 0644);

	program_run(WORDS("tar", "-C", server.state, "--exclude=replies", "--exclude=live-state",
			  "--exclude=grace-files", "--exclude=control", "--exclude=exportfs", "-cf",
			  "/run/backup.tar", "."));
	daemon_stop(&server);
	program_run(WORDS("find", server.state, "-mindepth", "1", "-delete"));
	program_run(WORDS("tar", "-C", server.state, "-xf", "/run/backup.tar"));
	start_again();
	ck_assert_str_eq(text_of(file), "text");
}
END_TEST

/* names.sh has no client that takes locks. */
START_TEST(the_list_of_locks_keeps_its_keys)
{
	const char *promised = program_run(
		WORDS("sh", "-c",
		      "sed -n 's/^locks ..//p' \"$SHARDNFS_SOURCE/tests/formats/names.txt\""));

	serve_exports(SRV OPEN, NULL);
	enter(SRV);

	struct machine *laptop = machine_new("laptop", (struct route){ .from = "127.0.0.1" });

	nlm_ask(laptop, nlm_call(laptop, NLM4_LOCK, new_file("file", "", 0666),
				 (struct lock){ .offset = 3 }));
	local_file("/run/locks", daemon_control(&server, WORDS("locks", "--json")).output, 0600);
	ck_assert_str_eq(program_run(WORDS("jq", "-r", ".[0] | keys[]", "/run/locks")), promised);
	ck_assert_str_eq(
		program_run(WORDS("jq", "-c", ".[0] | del(.process) | [.[]]", "/run/locks")),
		"[\"held\",\"127.0.0.1\",\"laptop\",\"write\",null,3,null,\"" SRV "/file\"]\n");
}
END_TEST

void add_state_dir_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_key_that_cannot_be_stored_is_not_used, 0, MISHAPS);
	tcase_add_test(tests, a_restored_backup_keeps_the_handles);
	tcase_add_test(tests, the_list_of_locks_keeps_its_keys);
	tcase_add_test(tests, a_full_directory_keeps_its_key_and_serves);
	tcase_add_test(tests, a_read_only_directory_stops_the_start_and_costs_no_handle);
	tcase_add_loop_test(tests, a_damaged_key_stops_the_start_until_it_is_restored, 0,
			    COUNT_OF(damages));
}
