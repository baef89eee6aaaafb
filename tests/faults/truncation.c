/* A file that shrinks after a READ has taken its size, and before it reads the data. */
#include <unistd.h>

#include "tests/faults/suite.h"

static const struct {
	size_t operation;
	uint32_t size;
	uint32_t new_size;
} reads[] = {
	{ FAULTY_OP(read), 1000, 10 },
	{ FAULTY_OP(read), 1000, 0 },
	{ FAULTY_OP(read_to_pipe), MIB, 70001 },
	{ FAULTY_OP(read_to_pipe), MIB, 0 },
};

START_TEST(the_read_is_short_and_shows_the_new_size)
{
	uint32_t size = reads[_i].size, new_size = reads[_i].new_size;

	serve(NULL);
	local_data("file", keep_pattern(size), size, 0644);

	struct call call = nfs3_read(handle_of("file"), 0, size);
	struct fault *stall = faulty_arm(
		(struct faulty_rule){ .operation = reads[_i].operation, .action = FAULTY_HANG });

	rpc_send(&client, call);
	faulty_await_hanging(stall, 1);
	must(truncate("file", new_size));
	faulty_disarm(stall);

	struct result read = await_result(call);

	ck_assert_uint_eq(read.status, NFS3_OK);
	ck_assert_uint_eq(read.count, new_size);
	ck_assert(read.eof);
	ck_assert_mem_eq(read.data.bytes, keep_pattern(size), new_size);
	ck_assert(read.attributes.present);
	ck_assert_uint_eq(read.attributes.size, new_size);
}
END_TEST

void add_truncation_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_read_is_short_and_shows_the_new_size, 0, COUNT_OF(reads));
}
