/* `shardnfsctl set` while a client keeps the daemon busy. */
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/wire/retry.h"

enum {
	BATCH = 16
};

struct change_of_setting {
	const char *name;
	const char *value;
	const char *statistic; /* that shows it, or NULL */
	int64_t shown;
};

/* Shared with the process that makes the load. */
static struct {
	_Atomic int rounds;
	_Atomic bool stop;
} * load;

static void ask_batch(const struct call calls[BATCH], bool twice)
{
	struct reply first[BATCH];
	struct reply second[BATCH];

	ask_together(&client, calls, BATCH, NFS3_OK, first);
	if (!twice)
		return;
	ask_together(&client, calls, BATCH, NFS3_OK, second);
	for (int i = 0; i < BATCH; i++)
		require(same_bytes(first[i].message, second[i].message), "a replay differs");
}

static void make_load(bool twice)
{
	struct call makes[BATCH];
	struct call removes[BATCH];

	for (; !load->stop; load->rounds++) {
		for (int i = 0; i < BATCH; i++) {
			makes[i] = nfs3_mkdir(root, keep_text("%d", i), with_mode(0755));
			removes[i] = nfs3_rmdir(root, keep_text("%d", i));
		}
		ask_batch(makes, twice);
		ask_batch(removes, twice);
	}
}

static struct outcome set(const char *name, const char *value)
{
	return daemon_control(&server, WORDS("set", name, value));
}

static void put_in_force(const struct change_of_setting *change)
{
	ck_assert_int_eq(set(change->name, change->value).status, 0);
	if (change->statistic)
		wait_until(daemon_statistic(&server, change->statistic) == change->shown);
	if (strcmp(change->name, "drc") == 0)
		ck_assert(strstr(daemon_control(&server, WORDS("stats", "--json")).output,
				 keep_text("\"%s\"", change->value)));
}

static void set_under_load(const struct change_of_setting *changes, int count, bool twice)
{
	load = mmap(NULL, sizeof(*load), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ck_assert_ptr_ne(load, MAP_FAILED);

	pid_t loader = fork();

	must(loader);
	if (loader == 0) {
		make_load(twice);
		_exit(0);
	}
	for (int i = 0; i < count; i++) {
		put_in_force(&changes[i]);

		int rounds = load->rounds;

		wait_until(load->rounds >= rounds + 2 || waitpid(loader, NULL, WNOHANG) != 0);
		require(load->rounds >= rounds + 2, "a call failed around `set %s %s`",
			changes[i].name, changes[i].value);
	}
	load->stop = true;
	ck_assert_int_eq(program_wait(loader), 0);
}

START_TEST(modes_sizes_scopes_and_threads_change_without_losing_a_reply)
{
	static const struct change_of_setting changes[] = {
		{ "drc-hash-size", "20", "drc.hash_size", 20 },
		{ "drc", "single", NULL, 0 },
		{ "threads", "1", "threads.count", 1 },
		{ "drc-hash-size", "100000", "drc.hash_size", 100000 },
		{ "drc", "sharded", NULL, 0 },
		{ "threads", "16", "threads.count", 16 },
		{ "drc-max-bytes", "1G", "drc.max_bytes", 1 << 30 },
		{ "drc-scope", "all", NULL, 0 },
		{ "drc-hash-size", "auto", NULL, 0 },
		{ "threads", "auto", NULL, 0 },
	};

	serve_from_memory(WORDS("--drc-max-bytes", "512M", "--drc-hash-size", "5000"));

	struct change_made earliest = { .call = nfs3_mkdir(root, "earliest", with_mode(0755)) };

	ask_together(&client, &earliest.call, 1, NFS3_OK, &earliest.reply);
	set_under_load(changes, COUNT_OF(changes), true);
	ck_assert_int_eq(set("drc-hash-size", "5000").status, 0);
	ck_assert(is_replayed(&client, earliest));

	int64_t calls = 1 + (int64_t)load->rounds * 2 * BATCH;

	ck_assert_int_eq(drc("misses"), calls);
	ck_assert_int_eq(drc("hits"), calls);
	ck_assert_int_eq(drc("entries"), calls);
}
END_TEST

START_TEST(a_lower_cap_and_off_fail_no_call)
{
	static const struct change_of_setting changes[] = {
		{ "drc-max-bytes", "4K", "drc.max_bytes", 4096 },
		{ "drc", "off", "drc.entries", 0 },
		{ "drc", "single", NULL, 0 },
		{ "drc-max-bytes", "1M", "drc.max_bytes", MIB },
		{ "drc", "off", "drc.bytes", 0 },
		{ "drc", "sharded", NULL, 0 },
	};

	serve_from_memory(NULL);
	set_under_load(changes, COUNT_OF(changes), false);
	client = new_tcp_client();
	ck_assert(is_replayed(&client, make_change(&client)));
}
END_TEST

START_TEST(the_scope_takes_effect)
{
	serve_from_memory(NULL);
	ck_assert_int_eq(set("drc-scope", "all").status, 0);
	succeeds(nfs3_getattr(root));
	ck_assert_int_eq(drc("misses"), 1);
	ck_assert_int_eq(set("drc-scope", "changes").status, 0);
	succeeds(nfs3_getattr(root));
	ck_assert_int_eq(drc("misses"), 1);
}
END_TEST

START_TEST(a_bad_value_is_refused_by_name_and_changes_nothing)
{
	static const char *const bad[][2] = {
		{ "drc", "both" },           { "drc", "" },
		{ "drc-hash-size", "0" },    { "drc-hash-size", "1048577" },
		{ "drc-hash-size", "20x" },  { "drc-max-bytes", "4095" },
		{ "drc-max-bytes", "lots" }, { "drc-max-bytes", "99999999999999999999G" },
		{ "drc-scope", "reads" },    { "threads", "0" },
		{ "threads", "1025" },
	};

	serve_from_memory(NULL);

	struct change_made change = make_change(&client);
	const char *before = daemon_control(&server, WORDS("get")).output;

	ck_assert(strstr(before, "drc-hash-size"));
	for (int i = 0; i < COUNT_OF(bad); i++) {
		struct outcome outcome = set(bad[i][0], bad[i][1]);

		ck_assert_msg(outcome.status == 2 && strstr(outcome.errors, bad[i][0]),
			      "`set %s %s` ended with %d: %s", bad[i][0], bad[i][1], outcome.status,
			      outcome.errors);
	}
	ck_assert_str_eq(daemon_control(&server, WORDS("get")).output, before);
	ck_assert(is_replayed(&client, change));
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("tuning", &tests);

	tcase_add_test(tests, modes_sizes_scopes_and_threads_change_without_losing_a_reply);
	tcase_add_test(tests, a_lower_cap_and_off_fail_no_call);
	tcase_add_test(tests, the_scope_takes_effect);
	tcase_add_test(tests, a_bad_value_is_refused_by_name_and_changes_nothing);
	return suite;
}
