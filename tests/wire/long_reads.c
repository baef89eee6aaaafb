/* READs that are long enough to go from the page cache to the socket through a pipe. */
#include <string.h>
#include <unistd.h>

#include "tests/support/wire/wire.h"

enum {
	FILE_SIZE = 3 * MIB + 3,
	BACKLOG = 24, /* more than the sockets' buffers hold, and than the daemon has pipes */
};

static struct handle patterned_file(void)
{
	local_data("file", keep_pattern(FILE_SIZE), FILE_SIZE, 0600);
	return handle_of("file");
}

static int pipes(void)
{
	return daemon_open_files(&server, "pipe:");
}

/* Sends READs until the socket is full and replies are queued. Returns the first xid. */
static uint32_t ask_backlog(struct handle file, uint32_t count)
{
	int before = pipes();
	struct call call = nfs3_read(file, 0, count);
	uint32_t first = call.xid += 1000;

	/* The statistics leave out a procedure that has had no call. */
	succeeds(nfs3_read(file, 0, 1));
	for (int i = 0; i < BACKLOG; i++, call.xid++)
		rpc_send(&client, call);
	wait_until(daemon_statistic(&server, "procedures.nfs3.read.calls") == 1 + BACKLOG);
	ck_assert_int_gt(pipes(), before);
	return first;
}

START_TEST(any_range_comes_whole)
{
	static const struct {
		uint32_t offset;
		uint32_t count;
		uint32_t comes;
	} reads[] = {
		{ 0, MIB, MIB },        { 1, MIB, MIB }, /* one page more than a pipe has */
		{ 4097, 70001, 70001 }, { 2 * MIB + 3, MIB, MIB }, { 3 * MIB, MIB, 3 },
		{ FILE_SIZE, MIB, 0 },  { 4 * MIB, MIB, 0 },
	};
	const char *data = keep_pattern(FILE_SIZE);

	serve(WORDS("--drc-scope", _i ? "all" : "changes"));

	struct handle file = patterned_file();
	int before = pipes();

	for (int i = 0; i < COUNT_OF(reads); i++) {
		struct result read = succeeds(nfs3_read(file, reads[i].offset, reads[i].count));

		ck_assert_uint_eq(read.count, reads[i].comes);
		ck_assert(read.eof == (reads[i].offset + reads[i].count >= FILE_SIZE));
		ck_assert(!read.count ||
			  memcmp(read.data.bytes, data + reads[i].offset, read.count) == 0);
	}
	become(ALICE, ALICE);
	fails(nfs3_read(file, 0, MIB), NFS3ERR_ACCES);
	wait_until(pipes() == before);
}
END_TEST

START_TEST(replies_that_wait_stay_whole_when_the_file_shrinks)
{
	const char *data = keep_pattern(FILE_SIZE);
	const uint32_t count = MIB - 1; /* so that padding follows the pipe's bytes */
	bool answered[BACKLOG] = { false };

	serve(NULL);

	uint32_t first = ask_backlog(patterned_file(), count);

	must(truncate("file", 0));
	for (int i = 0; i < BACKLOG; i++) {
		struct reply reply = rpc_receive(&client);
		struct result read = nfs3_decode(NFS3_READ, reply);

		ck_assert(reply.xid - first < BACKLOG && !answered[reply.xid - first]);
		answered[reply.xid - first] = true;
		ck_assert_uint_eq(read.count, count);
		ck_assert(memcmp(read.data.bytes, data, count) == 0);
	}
	rpc_ping(&client);
}
END_TEST

START_TEST(a_reset_in_mid_reply_frees_the_pipes)
{
	serve(NULL);

	int before = pipes();

	ask_backlog(patterned_file(), MIB);
	rpc_reset(&client);
	wait_until(pipes() == before);
	client = dial((struct route){ 0 });
	rpc_ping(&client);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("long reads", &tests);

	tcase_add_loop_test(tests, any_range_comes_whole, 0, 2);
	tcase_add_test(tests, replies_that_wait_stay_whole_when_the_file_shrinks);
	tcase_add_test(tests, a_reset_in_mid_reply_frees_the_pipes);
	return suite;
}
