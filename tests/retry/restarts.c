/* Cached replies survive a restart of the daemon, and a flood of calls from another client. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/support/wire/retry.h"
#include "tests/support/wire/samples.h"

enum {
	KILLED,
	STOPPED,
	ENDINGS
};

enum {
	FEW = 10,
	MORE_THAN_THE_FILE_HOLDS = 20000,
};

static void end(int ending)
{
	if (ending == KILLED)
		daemon_kill(&server);
	else
		daemon_stop(&server);
}

static void restart(int ending)
{
	end(ending);
	daemon_start(&server, server.flags);
}

static void reconnect(struct client *asker)
{
	rpc_reset(asker);
	*asker = rpc_connect(asker->route);
}

/* The daemon writes a close to its journal a moment later. This needs a daemon with one worker. */
static void close_and_await_note(struct client *closing)
{
	int file = open(journal_path(), O_RDONLY | O_CLOEXEC);
	size_t size;
	const char *before = keep_contents(file, &size);
	const char *live = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);

	ck_assert_ptr_ne(live, MAP_FAILED);
	close_in_good_order(closing);
	wait_until(memcmp(live, before, size) != 0);
	make_change(&client);
}

START_TEST(every_change_of_names_or_attributes_is_replayed_after_two_restarts)
{
	struct change_made changes[CHANGE_COUNT];
	int count = 0;

	serve_from_memory(NULL);

	struct samples samples = samples_make("samples");

	for (int i = 0; i < CHANGE_COUNT; i++) {
		if (changing_procedures[i] == NFS3_WRITE)
			continue;

		struct change_made *change = &changes[count++];

		change->call = sample_call(&samples, changing_procedures[i]);
		ask_together(&client, &change->call, 1, NFS3_OK, &change->reply);
	}
	for (int round = 0; round < 2; round++) {
		restart(_i);
		reconnect(&client);
		for (int i = 0; i < count; i++)
			ck_assert_msg(is_replayed(&client, changes[i]), "procedure %u ran again",
				      changes[i].call.procedure);
		ck_assert_int_eq(drc("misses"), 0);
	}
}
END_TEST

START_TEST(after_a_restart_another_port_is_judged_as_before)
{
	serve_from_memory(WORDS("-n", "1"));

	struct client open = new_tcp_client();
	struct client closed = new_tcp_client();
	struct client by_udp = new_udp_client();
	struct change_made on_open = make_change(&open);
	struct change_made on_closed = make_change(&closed);
	struct change_made on_udp = make_change(&by_udp);

	close_and_await_note(&closed);
	restart(_i);

	struct client newcomer = new_tcp_client();
	struct client udp_newcomer = new_udp_client();

	ck_assert(is_replayed(&newcomer, on_open));
	ck_assert(runs_again(&newcomer, on_closed));
	ck_assert(runs_again(&udp_newcomer, on_udp));
	ck_assert(is_replayed(&by_udp, on_udp));
}
END_TEST

START_TEST(nothing_is_replayed_after_a_reboot)
{
	serve_from_memory(NULL);

	struct change_made change = make_change(&client);

	local_file("boot_id", "00000000-0000-4000-8000-000000000000\n", 0444);
	must(mount("boot_id", BOOT_ID_PATH, NULL, MS_BIND, NULL));
	crash_and_restart();
	ck_assert(runs_again(&client, change));
}
END_TEST

START_TEST(the_daemon_starts_with_a_file_of_garbage_and_saves_again)
{
	serve_from_memory(NULL);
	end(KILLED);
	local_data(journal_path(), keep_pattern(MIB), MIB, 0600);
	daemon_start(&server, NULL);
	reconnect(&client);

	struct change_made change = make_change(&client);

	crash_and_restart();
	ck_assert(is_replayed(&client, change));
}
END_TEST

START_TEST(the_daemon_goes_on_when_its_file_is_truncated_under_it)
{
	serve_from_memory(NULL);
	must(truncate(journal_path(), 0));
	ck_assert(is_replayed(&client, make_change(&client)));
	wait_until(strstr(daemon_log(&server), "can no longer be written"));
}
END_TEST

/* The loop index chooses what the flood overruns: a small cache, or the file. */
START_TEST(a_flood_from_one_address_spares_the_replies_of_another)
{
	struct change_made acknowledged[FEW];
	struct change_made in_doubt[FEW];

	serve_from_memory(_i ? NULL : WORDS("--drc-max-bytes", "128K"));

	struct client flooder = dial((struct route){ .from = "127.0.0.2" });
	struct client quiet = dial((struct route){ .from = "127.0.0.3", .from_port = 2001 });
	struct client cut_off = dial((struct route){ .from = "127.0.0.3", .from_port = 2002 });
	struct change_made flooders_own = make_change(&flooder);

	for (int i = 0; i < FEW; i++) {
		acknowledged[i] = make_change(&quiet);
		in_doubt[i] = make_change(&cut_off);
	}
	rpc_reset(&cut_off);
	flood(&flooder, _i ? MORE_THAN_THE_FILE_HOLDS : 3000);
	if (_i) {
		restart(KILLED);
		reconnect(&flooder);
		reconnect(&quiet);
	}

	ck_assert(runs_again(&flooder, flooders_own));
	for (int i = 0; i < FEW; i++) {
		ck_assert(is_replayed(&quiet, acknowledged[i]));
		ck_assert(is_replayed(&quiet, in_doubt[i]));
	}
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("restarts", &tests);

	tcase_add_loop_test(tests,
			    every_change_of_names_or_attributes_is_replayed_after_two_restarts, 0,
			    ENDINGS);
	tcase_add_loop_test(tests, after_a_restart_another_port_is_judged_as_before, 0, ENDINGS);
	tcase_add_test(tests, nothing_is_replayed_after_a_reboot);
	tcase_add_test(tests, the_daemon_starts_with_a_file_of_garbage_and_saves_again);
	tcase_add_test(tests, the_daemon_goes_on_when_its_file_is_truncated_under_it);
	tcase_add_loop_test(tests, a_flood_from_one_address_spares_the_replies_of_another, 0, 2);
	return suite;
}
