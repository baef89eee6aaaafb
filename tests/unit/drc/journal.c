/* Replies that outlive the process, and what a damaged file costs. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xxhash.h>

#include "drc/journal_format.h"
#include "tests/unit/drc/fixture.h"

enum {
	SAVED = 100,
	THREADS = 4,
};

static char boot_id[DRC_BOOT_ID_SIZE] = "one boot";
static int file;
static struct drc_restored restored;

static int fake_cpu = -1;

/* Overrides the C library's function, so that a test can choose which CPU's state is used. */
int sched_getcpu(void)
{
	unsigned real = 0;

	getcpu(&real, NULL);
	return fake_cpu < 0 ? (int)real : fake_cpu;
}

static int try_start(enum drc_mode mode, uint64_t max_bytes)
{
	open_cache(mode, DRC_HASH_SIZE_AUTO, max_bytes);
	return drc_journal_open(cache, file, boot_id, now, &restored);
}

static void start(void)
{
	ck_assert_int_eq(try_start(DRC_SHARDED, LARGE_CAP), 0);
	ck_assert(drc_is_saving(cache));
}

static void start_with_a_new_file(void)
{
	file = memfd_create("replies", 0);
	start();
}

static off_t file_size(void)
{
	return lseek(file, 0, SEEK_END);
}

/* Simulates kill -9: copies the file first, so that closing the cache cannot change it. */
static void crash(void)
{
	int copy = memfd_create("replies", 0);
	off_t size = file_size();

	ck_assert_int_eq(sendfile(copy, file, &(off_t){ 0 }, (size_t)size), size);
	close_cache();
	close(file);
	file = copy;
}

static void save_and_crash(void)
{
	run_all(datagram(QUIET, 0), SAVED);
	crash();
}

static void overwrite(off_t offset, const void *bytes, size_t length)
{
	require(pwrite(file, bytes, length, offset) == (ssize_t)length, "cannot write the file");
}

static off_t offset_of_record(unsigned index)
{
	return (off_t)(offsetof(struct journal_file, records) +
		       index * sizeof(struct journal_record));
}

/* The offset of the reply that comes after `skipped` others in the file. */
static off_t offset_of_reply(unsigned skipped)
{
	struct journal_record record;

	for (unsigned i = 0;; i++) {
		require(pread(file, &record, sizeof(record), offset_of_record(i)) == sizeof(record),
			"the file has too few replies");
		if (record.kind == RECORD_REPLY && skipped-- == 0)
			return offset_of_record(i);
	}
}

static void start_and_expect(unsigned replies, unsigned damaged)
{
	start();
	ck_assert_uint_eq(restored.replies, replies);
	ck_assert_uint_eq(restored.damaged, damaged);
	ck_assert_uint_eq(count_remembered(datagram(QUIET, 0), SAVED), replies);
}

static long shared_pages_in_use(void)
{
	long pages[3] = { 0 };
	char text[128] = "";
	FILE *statm = fopen("/proc/self/statm", "re");
	char *next = fgets(text, sizeof(text), statm);

	for (int i = 0; i < 3; i++)
		pages[i] = strtol(next, &next, 10);
	fclose(statm);
	return pages[2];
}

START_TEST(an_idle_file_leaves_the_process_and_keeps_its_replies)
{
	enum {
		MANY = JOURNAL_RECORDS / 2
	};

	run_all(datagram(QUIET, 0), MANY);

	long before = shared_pages_in_use();

	for (int tick = 0; tick < 20; tick++)
		drc_expire(cache, now);
	ck_assert_int_gt((before - shared_pages_in_use()) * getpagesize(),
			 sizeof(struct journal_file) / 4);
	run_all(datagram(QUIET, MANY), SAVED);
	crash();
	start();
	replay_all(datagram(QUIET, 0), MANY + SAVED);
}
END_TEST

START_TEST(replies_outlive_one_restart_after_another)
{
	struct pending pending;
	uint64_t first_run = ask(datagram(QUIET, 0));

	for (uint32_t i = 1; i <= 3; i++) {
		run_all(datagram(QUIET, i * SAVED), SAVED);
		crash();
		start();
		ck_assert_uint_eq(restored.replies, 1 + i * SAVED);
		replay_all(datagram(QUIET, SAVED), i * SAVED);
	}
	ck_assert_int_eq(begin(&pending, datagram(QUIET, 0)), DRC_REPLAY);
	ck_assert_uint_eq(pending.run, first_run);
	ck_assert(pending.call.restored);
	ck_assert(runs(via(datagram(QUIET, 0), OTHER_PORT, NULL)));
}
END_TEST

START_TEST(the_last_reply_that_a_call_saved_is_the_one_restored)
{
	struct request longest = datagram(QUIET, 0);
	struct pending pending;

	longest.reply_max = DRC_SAVED_REPLY_MAX;
	ck_assert_int_eq(begin(&pending, longest), DRC_RUN);
	drc_save(cache, &pending.call, (struct drc_bytes){ "too hopeful", 11 }, now++);
	finish(&pending);
	crash();
	start();
	ck_assert_uint_eq(restored.replies, 1);
	ck_assert_uint_eq(ask(longest), pending.run);
}
END_TEST

static void save_short_reply(const struct pending *pending)
{
	drc_save(cache, &pending->call, (struct drc_bytes){ "short", 5 }, now++);
}

/* The index is the number of shorter replies that the call saves first. */
START_TEST(a_reply_too_long_to_save_withdraws_the_earlier_ones)
{
	struct request request = with_long_bound(datagram(FLOODER, 0), DRC_SAVED_REPLY_MAX + 8);
	struct pending pending;

	ck_assert_int_eq(begin(&pending, request), DRC_RUN);
	for (int i = 0; i < _i; i++)
		save_short_reply(&pending);
	run_all(datagram(QUIET, 0), SAVED);
	finish(&pending);
	ck_assert_uint_eq(ask(request), pending.run);
	crash();
	start_and_expect(SAVED, 0);
	ck_assert(runs(request));
}
END_TEST

START_TEST(a_short_reply_is_saved_whatever_its_bound_and_whatever_came_before)
{
	static const uint8_t too_long[LONGEST_REPLY];
	struct request request = with_long_bound(datagram(QUIET, 0), DRC_SAVED_REPLY_MAX);
	struct pending pending;

	ck_assert_int_eq(begin(&pending, request), DRC_RUN);
	drc_save(cache, &pending.call, (struct drc_bytes){ too_long, sizeof(too_long) }, now);
	finish(&pending);
	crash();
	start();
	ck_assert_uint_eq(restored.damaged, 0);
	ck_assert_uint_eq(ask(request), pending.run);
}
END_TEST

/* The fixture checks every byte of a replay. */
START_TEST(a_reply_of_any_length_up_to_the_limit_is_restored_whole)
{
	const uint32_t shortest = RECORD_REPLY_ROOM / 2;

	for (uint32_t length = shortest; length <= DRC_SAVED_REPLY_MAX; length++)
		ck_assert(runs(with_long_bound(datagram(QUIET, length), length)));
	crash();
	start();
	for (uint32_t length = shortest; length <= DRC_SAVED_REPLY_MAX; length++)
		ck_assert(!runs(with_long_bound(datagram(QUIET, length), length)));
}
END_TEST

/* The index is the piece that is lost. */
START_TEST(a_long_reply_that_has_lost_a_piece_is_not_restored)
{
	struct request request = with_long_bound(datagram(QUIET, 0), DRC_SAVED_REPLY_MAX);
	static const uint8_t reply[DRC_SAVED_REPLY_MAX];
	const struct journal_record empty = { 0 };
	struct pending pending;

	fake_cpu = 0;
	ck_assert_int_eq(begin(&pending, request), DRC_RUN);
	drc_save(cache, &pending.call, (struct drc_bytes){ reply, sizeof(reply) }, now);
	drc_finish(cache, &pending.call, (struct drc_bytes){ reply, sizeof(reply) }, now);
	crash();
	ck_assert_int_eq(pwrite(file, &empty, sizeof(empty), offset_of_record(_i)), sizeof(empty));
	start();
	ck_assert_uint_eq(restored.replies, 0);
}
END_TEST

/* The index says whether the call's last reply is too long, or lands on its own earlier record. */
START_TEST(withdrawing_a_record_that_was_overwritten_erases_nothing)
{
	const uint32_t others = _i ? JOURNAL_RECORDS : JOURNAL_RECORDS - 1;
	struct request request =
		with_long_bound(datagram(QUIET, others), _i ? 2 * KIB : REPLY_ROOM);
	struct pending pending;

	fake_cpu = 0;
	ck_assert_int_eq(begin(&pending, request), DRC_RUN);
	save_short_reply(&pending);
	run_all(datagram(QUIET, 0), others);
	finish(&pending);
	crash();
	start();
	ck_assert_uint_eq(restored.replies, JOURNAL_RECORDS);
}
END_TEST

START_TEST(after_a_restart_a_new_port_runs_only_if_the_link_was_closed_cleanly)
{
	enum {
		CLOSED,
		CLOSED_UNACKNOWLEDGED,
		RESET,
		OPEN,
		FATES
	};

	for (uint32_t fate = 0; fate < FATES; fate++) {
		struct fake_link *link = link_open();

		ask(via(datagram(QUIET, fate), PORT, link));
		if (fate != CLOSED_UNACKNOWLEDGED)
			link_acknowledge(link);
		link->broken = fate == RESET;
		if (fate != OPEN)
			link_close(link);
	}
	crash();
	start();
	for (uint32_t fate = 0; fate < FATES; fate++) {
		struct request call = datagram(QUIET, fate);

		ck_assert_int_eq(runs(via(call, OTHER_PORT, link_open())), fate == CLOSED);
		ck_assert(!runs(via(call, PORT, link_open())));
	}
}
END_TEST

START_TEST(a_restart_does_not_lengthen_a_replys_life)
{
	run_all(datagram(FLOODER, 0), SAVED);
	now += DRC_LIFETIME / 2;
	save_and_crash();
	now += DRC_LIFETIME / 2;
	start();
	ck_assert_uint_eq(restored.replies, SAVED);
	now += DRC_LIFETIME / 2;
	run_all(datagram(QUIET, 0), SAVED);
}
END_TEST

START_TEST(a_file_from_another_boot_is_not_trusted)
{
	save_and_crash();
	boot_id[DRC_BOOT_ID_SIZE - 1] = '2';
	start_and_expect(0, 0);
	save_and_crash();
	start_and_expect(SAVED, 0);
}
END_TEST

START_TEST(a_newer_version_is_refused_and_left_as_it_is)
{
	struct journal_header header;
	struct journal_header afterwards;

	save_and_crash();
	ck_assert_int_eq(pread(file, &header, sizeof(header), 0), sizeof(header));
	header.version++;
	header.checksum = XXH3_64bits(header.magic, sizeof(header) - sizeof(header.checksum));
	overwrite(0, &header, sizeof(header));

	ck_assert_int_eq(try_start(DRC_SHARDED, LARGE_CAP), EPROTONOSUPPORT);
	ck_assert_uint_eq(restored.version, JOURNAL_VERSION + 1);
	ck_assert(!drc_is_saving(cache));
	ck_assert_int_eq(pread(file, &afterwards, sizeof(afterwards), 0), sizeof(afterwards));
	ck_assert_mem_eq(&afterwards, &header, sizeof(header));
}
END_TEST

START_TEST(a_record_torn_at_any_byte_costs_only_itself)
{
	const unsigned torn = offsetof(struct journal_record, reply) + 16;

	save_and_crash();
	for (unsigned i = torn; i-- > 0;) {
		off_t offset = offset_of_reply(i) + i;
		uint8_t byte;

		require(pread(file, &byte, 1, offset) == 1, "cannot read the file");
		byte ^= 0x80;
		overwrite(offset, &byte, 1);
	}
	start_and_expect(SAVED - torn, torn);
}
END_TEST

START_TEST(garbage_costs_only_the_records_that_it_covers)
{
	uint8_t garbage[sizeof(struct journal_record)];
	uint64_t seed = 1;

	save_and_crash();
	for (unsigned i = 0; i < 10; i++) {
		for (size_t j = 0; j < sizeof(garbage); j++)
			garbage[j] = (uint8_t)random_below(&seed, 256);
		overwrite(offset_of_reply(5 * i), garbage, sizeof(garbage));
		overwrite(offset_of_record(JOURNAL_RECORDS - 1 - i), garbage, sizeof(garbage));
	}
	start_and_expect(SAVED - 10, 20);
}
END_TEST

START_TEST(a_truncated_file_keeps_its_whole_records)
{
	save_and_crash();
	ck_assert_int_eq(ftruncate(file, offset_of_reply(40) + 90), 0);
	start_and_expect(40, 1);
	run_all(datagram(FLOODER, 0), JOURNAL_RECORDS);
}
END_TEST

START_TEST(either_header_is_enough)
{
	static const uint8_t zeros[JOURNAL_HEADER_ROOM];

	save_and_crash();
	overwrite(0, zeros, sizeof(zeros));
	start_and_expect(SAVED, 0);
	crash();
	overwrite(offsetof(struct journal_file, last), zeros, sizeof(zeros));
	start_and_expect(SAVED, 0);
	crash();
	overwrite(0, zeros, sizeof(zeros));
	overwrite(offsetof(struct journal_file, last), zeros, sizeof(zeros));
	start_and_expect(0, 0);
}
END_TEST

static void flood(int thread)
{
	for (uint32_t i = 0; i < JOURNAL_RECORDS * 3 / 4; i++)
		ask(datagram(FLOODER, i * THREADS + (uint32_t)thread));
}

START_TEST(a_flood_spares_a_quiet_clients_saved_replies_and_the_file_does_not_grow)
{
	off_t size = file_size();

	run_all(datagram(QUIET, 0), SAVED);
	on_threads(THREADS, flood);
	run_all(datagram(FLOODER, 1U << 30), SAVED);
	ck_assert_int_eq(file_size(), size);
	crash();
	start();
	ck_assert_uint_eq(restored.damaged, 0);
	ck_assert_uint_gt(restored.replies, JOURNAL_RECORDS * 9 / 10);
	replay_all(datagram(QUIET, 0), SAVED);
	replay_all(datagram(FLOODER, 1U << 30), SAVED);
}
END_TEST

static struct request plentiful(uint32_t xid)
{
	struct request request = datagram(QUIET, xid);

	request.is_plentiful = true;
	return request;
}

/* All calls are of one client, which is therefore not spared as a quiet one. */
START_TEST(a_flood_of_plentiful_replies_leaves_every_second_record_to_the_others)
{
	run_all(datagram(QUIET, 0), SAVED);
	if (_i) {
		crash();
		start();
	}
	run_all(plentiful(SAVED), 2 * JOURNAL_RECORDS);
	crash();
	start();
	replay_all(plentiful(2 * JOURNAL_RECORDS), SAVED);
	ck_assert_uint_ge(count_remembered(datagram(QUIET, 0), SAVED), SAVED / 2);
}
END_TEST

START_TEST(a_flood_of_plentiful_replies_leaves_the_other_replies_in_its_midst)
{
	for (uint32_t i = 0; i < SAVED; i++) {
		run_all(datagram(QUIET, i), 1);
		run_all(plentiful(SAVED + i), 1);
	}
	run_all(plentiful(2 * SAVED), 2 * JOURNAL_RECORDS);
	crash();
	start();
	replay_all(datagram(QUIET, 0), SAVED);
}
END_TEST

START_TEST(plentiful_replies_are_saved_in_a_file_that_is_full_of_others)
{
	run_all(datagram(QUIET, SAVED), JOURNAL_RECORDS);
	run_all(plentiful(0), SAVED);
	crash();
	start();
	replay_all(plentiful(0), SAVED);
}
END_TEST

START_TEST(the_mark_outlasts_a_restart_and_a_reboot)
{
	ck_assert_uint_eq(restored.mark, 0);
	drc_journal_mark(cache, 7);
	for (int run = 0; run < 3; run++) {
		if (run)
			boot_id[0] = '2';
		crash();
		start();
		ck_assert_uint_eq(restored.mark, 7);
	}
}
END_TEST

START_TEST(a_smaller_cache_restores_the_newest_replies_that_fit)
{
	save_and_crash();
	ck_assert_int_eq(try_start(DRC_SHARDED, DRC_BYTES_MIN), 0);
	ck_assert_uint_le(drc_stats(cache).bytes, DRC_BYTES_MIN);
	ck_assert_uint_ge(restored.replies, 8);
	replay_all(datagram(QUIET, SAVED - 8), 8);
}
END_TEST

START_TEST(off_empties_the_file)
{
	run_all(datagram(QUIET, 0), SAVED);
	reconfigure(DRC_OFF, DRC_HASH_SIZE_AUTO, LARGE_CAP);
	save_and_crash();
	start_and_expect(0, 0);

	save_and_crash();
	ck_assert_int_eq(try_start(DRC_OFF, LARGE_CAP), 0);
	crash();
	start_and_expect(0, 0);
}
END_TEST

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (!drc_journal_rescue(cache, info->si_addr))
		_exit(number);
}

START_TEST(the_cache_goes_on_when_its_file_is_truncated)
{
	struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

	ck_assert_int_eq(sigaction(SIGBUS, &action, NULL), 0);
	run_all(datagram(QUIET, 0), SAVED);
	ck_assert(!drc_journal_rescue(cache, &action));
	ck_assert(drc_is_saving(cache));

	ck_assert_int_eq(ftruncate(file, 0), 0);
	run_all(datagram(QUIET, SAVED), SAVED);
	ck_assert(!drc_is_saving(cache));
	replay_all(datagram(QUIET, 0), 2 * SAVED);
}
END_TEST

/* The cache must be in single mode, where one lock guards all the buckets. */
static void for_every_lock(int (*on_rwlock)(pthread_rwlock_t *), int (*on_mutex)(pthread_mutex_t *),
			   struct drc_link *link)
{
	on_mutex(&cache->admin_lock);
	for (unsigned i = 0; i < cache->cpu_count; i++)
		on_rwlock(&cache->cpus[i].config_lock);
	on_mutex(&cache->single_lock.mutex);
	on_mutex(&link->lock);
}

static void forbid_system_call(unsigned number)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { COUNT_OF(steps), steps };

	ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L), 0);
	ck_assert_int_eq(prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &filter), 0);
}

/* Taking a lock would hang the test, and a sync would end it with SIGSYS. */
START_TEST(saving_takes_no_lock_and_does_not_sync)
{
	static const unsigned syncs[] = { SYS_fsync, SYS_fdatasync, SYS_msync, SYS_syncfs };
	static struct pending calls[JOURNAL_RECORDS];
	struct fake_link *link = link_open();

	reconfigure(DRC_SINGLE, DRC_HASH_SIZE_AUTO, LARGE_CAP);
	for (uint32_t i = 0; i < JOURNAL_RECORDS; i++)
		require(begin(&calls[i], via(datagram(QUIET, i), PORT, link)) == DRC_RUN,
			"call %u does not run", i);
	for_every_lock(pthread_rwlock_wrlock, pthread_mutex_lock, link->link);
	for (int i = 0; i < COUNT_OF(syncs); i++)
		forbid_system_call(syncs[i]);
	for (int i = 0; i < 2 * JOURNAL_RECORDS; i++)
		save_short_reply(&calls[i % JOURNAL_RECORDS]);
	for_every_lock(pthread_rwlock_unlock, pthread_mutex_unlock, link->link);
	offset_of_reply(JOURNAL_RECORDS / 2);
	for (int i = 0; i < JOURNAL_RECORDS; i++)
		finish(&calls[i]);
}
END_TEST

/* The busy CPU stops halfway through the batch that the idle one claimed a lap earlier. */
START_TEST(a_processor_that_was_idle_for_a_lap_overwrites_no_new_record)
{
	const uint32_t busy_calls = JOURNAL_RECORDS - JOURNAL_BATCH / 2;

	fake_cpu = 1;
	run_all(datagram(FLOODER, 0), 1);
	fake_cpu = 0;
	run_all(datagram(FLOODER, 1), busy_calls);
	fake_cpu = 1;
	run_all(datagram(FLOODER, 1 + busy_calls), JOURNAL_BATCH);
	crash();
	start();
	replay_all(datagram(FLOODER, 1 + busy_calls - SAVED), SAVED + JOURNAL_BATCH);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("journal");
	TCase *tests = cache_case(suite, "journal");

	tcase_add_checked_fixture(tests, start_with_a_new_file, NULL);
	tcase_add_test(tests, replies_outlive_one_restart_after_another);
	tcase_add_test(tests, the_last_reply_that_a_call_saved_is_the_one_restored);
	tcase_add_test(tests, after_a_restart_a_new_port_runs_only_if_the_link_was_closed_cleanly);
	tcase_add_loop_test(tests, a_reply_too_long_to_save_withdraws_the_earlier_ones, 0, 3);
	tcase_add_test(tests, a_short_reply_is_saved_whatever_its_bound_and_whatever_came_before);
	tcase_add_loop_test(tests, withdrawing_a_record_that_was_overwritten_erases_nothing, 0, 2);
	tcase_add_test(tests, a_reply_of_any_length_up_to_the_limit_is_restored_whole);
	tcase_add_loop_test(tests, a_long_reply_that_has_lost_a_piece_is_not_restored, 0, 4);
	tcase_add_test(tests, a_restart_does_not_lengthen_a_replys_life);
	tcase_add_test(tests, a_file_from_another_boot_is_not_trusted);
	tcase_add_test(tests, a_newer_version_is_refused_and_left_as_it_is);
	tcase_add_test(tests, a_record_torn_at_any_byte_costs_only_itself);
	tcase_add_test(tests, garbage_costs_only_the_records_that_it_covers);
	tcase_add_test(tests, a_truncated_file_keeps_its_whole_records);
	tcase_add_test(tests, either_header_is_enough);
	tcase_add_test(tests,
		       a_flood_spares_a_quiet_clients_saved_replies_and_the_file_does_not_grow);
	tcase_add_loop_test(
		tests, a_flood_of_plentiful_replies_leaves_every_second_record_to_the_others, 0, 2);
	tcase_add_test(tests, a_flood_of_plentiful_replies_leaves_the_other_replies_in_its_midst);
	tcase_add_test(tests, plentiful_replies_are_saved_in_a_file_that_is_full_of_others);
	tcase_add_test(tests, the_mark_outlasts_a_restart_and_a_reboot);
	tcase_add_test(tests, a_smaller_cache_restores_the_newest_replies_that_fit);
	tcase_add_test(tests, a_processor_that_was_idle_for_a_lap_overwrites_no_new_record);
	tcase_add_test(tests, saving_takes_no_lock_and_does_not_sync);
	tcase_add_test(tests, an_idle_file_leaves_the_process_and_keeps_its_replies);
	tcase_add_test(tests, off_empties_the_file);
	tcase_add_test(tests, the_cache_goes_on_when_its_file_is_truncated);
	return suite;
}
