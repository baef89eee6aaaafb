/* SEEK, READ_PLUS, ALLOCATE and DEALLOCATE (RFC 7862). */
#include <string.h>
#include <unistd.h>

#include "tests/nfs4/suite.h"
#include "tests/support/wire/chance.h"

enum {
	PIECE = 64 * 1024, /* a whole number of blocks and pages on any machine */
	SIZE = 32 * PIECE,
	WRITES = 30,
};

static struct open_file file;

static void serve_sparse_file(enum filesystem type)
{
	serve_new(2, type);
	nfs->slot.uncached = true;
	file = nfs4_create(nfs, root, "file");
	must(truncate("file", SIZE));
}

static void write_unstably(uint64_t offset, const void *data, uint32_t count)
{
	struct op write = op_write(file.stateid, offset, data, count, UNSTABLE4);

	ck_assert_uint_eq(succeeds_on(file.handle, write).count, count);
}

static struct result4 seek(uint64_t offset, uint32_t content)
{
	return succeeds_on(file.handle, op_seek(file.stateid, offset, content));
}

static struct result4 read_plus(uint64_t offset, uint32_t count)
{
	return succeeds_on(file.handle, op_read_plus(file.stateid, offset, count));
}

static struct op op_range(uint32_t number, uint64_t offset, uint64_t length)
{
	return op_with_range(number, file.stateid, offset, length);
}

/* Asserts that the segments follow one another, and make up these bytes of a file of SIZE. */
static void expect_read_plus(const uint8_t *whole, uint64_t offset, uint32_t count)
{
	static const uint8_t zeros[SIZE];
	struct result4 read = read_plus(offset, count);
	uint64_t end = offset + count < SIZE ? offset + count : SIZE;

	for (const struct segment *each = read.segments; each; each = each->next) {
		uint64_t length = each->hole ? each->length : each->data.length;

		require(each->offset == offset && length && offset + length <= end,
			"a segment is out of place");
		require(memcmp(whole + offset, each->hole ? zeros : each->data.bytes, length) == 0,
			"the segment at %ju is wrong", (uintmax_t)offset);
		offset += length;
	}
	ck_assert_uint_eq(offset, end);
	ck_assert_int_eq(read.eof, end == SIZE);
}

START_TEST(seek_finds_data_and_holes)
{
	serve_sparse_file(_i);
	write_unstably(PIECE, keep_pattern(PIECE), PIECE);
	ck_assert_uint_eq(seek(0, NFS4_CONTENT_HOLE).offset, 0);
	ck_assert_uint_eq(seek(0, NFS4_CONTENT_DATA).offset, PIECE);
	ck_assert_uint_eq(seek(PIECE + 7, NFS4_CONTENT_DATA).offset, PIECE + 7);
	ck_assert_uint_eq(seek(PIECE, NFS4_CONTENT_HOLE).offset, PIECE + PIECE);
	ck_assert(!seek(PIECE, NFS4_CONTENT_HOLE).eof);
	fails_on(file.handle, op_seek(file.stateid, SIZE / 2, NFS4_CONTENT_DATA), NFS4ERR_NXIO);
	fails_on(file.handle, op_seek(file.stateid, SIZE + 1, NFS4_CONTENT_HOLE), NFS4ERR_NXIO);
	fails_on(file.handle, op_seek(file.stateid, UINT64_MAX, NFS4_CONTENT_DATA), NFS4ERR_NXIO);
	fails_on(file.handle, op_seek(file.stateid, 0, 2), NFS4ERR_UNION_NOTSUPP);
	write_unstably(SIZE - 1, "x", 1);
	ck_assert_uint_eq(seek(SIZE - 1, NFS4_CONTENT_HOLE).offset, SIZE);
	ck_assert(seek(SIZE - 1, NFS4_CONTENT_HOLE).eof);
}
END_TEST

START_TEST(read_plus_sends_a_hole_without_its_zeros)
{
	serve_sparse_file(EXT4);
	write_unstably(PIECE, keep_pattern(PIECE), PIECE);

	const struct segment *first = read_plus(0, 2 * PIECE).segments;

	ck_assert(first->hole && first->offset == 0 && first->length == PIECE);
	ck_assert(same_bytes(first->next->data,
			     (struct xdr){ .bytes = keep_pattern(PIECE), .length = PIECE }));

	struct result4 tail = read_plus(SIZE - PIECE, MIB);

	ck_assert(tail.eof && tail.segments->hole && tail.segments->length == PIECE);
	ck_assert(read_plus(SIZE, PIECE).eof && !read_plus(SIZE, PIECE).segments);
	ck_assert(read_plus(UINT64_MAX - 1, PIECE).eof);
	ck_assert(!read_plus(0, 0).eof && !read_plus(0, 0).segments);
}
END_TEST

/* Half of the file is reserved first: on the disk, such space counts as a hole until it is synced.
 */
START_TEST(bytes_that_were_just_written_are_never_a_hole)
{
	uint8_t *whole = keep(SIZE);

	serve_sparse_file(_i);
	chance_seed(1);
	succeeds_on(file.handle, op_range(OP_ALLOCATE, 0, SIZE / 2));
	for (int i = 0; i < WRITES; i++) {
		uint32_t count = chance_size(PIECE);
		uint32_t offset = chance_below(SIZE - count);
		uint32_t before = offset < PIECE ? 0 : offset - PIECE;

		write_unstably(offset, memset(whole + offset, 'a' + i, count), count);
		ck_assert_uint_eq(seek(offset, NFS4_CONTENT_DATA).offset, offset);
		ck_assert_uint_ge(seek(offset, NFS4_CONTENT_HOLE).offset, offset + count);
		expect_read_plus(whole, before, 3 * PIECE);
	}
	for (uint32_t offset = 0; offset < SIZE; offset += PIECE)
		expect_read_plus(whole, offset, PIECE);
}
END_TEST

START_TEST(allocate_reserves_space_and_keeps_the_data)
{
	serve_sparse_file(_i);
	nfs4_write(&file, 0, "text");
	succeeds_on(file.handle, op_range(OP_ALLOCATE, 0, MIB));
	ck_assert_int_eq(local_status("file").st_size, SIZE);
	ck_assert_uint_ge(attribute_of(file.handle, FATTR4_SPACE_USED).number, MIB);
	succeeds_on(file.handle, op_range(OP_ALLOCATE, SIZE, 5));
	ck_assert_int_eq(local_status("file").st_size, SIZE + 5);
	ck_assert_str_eq(local_contents("file", NULL), "text");
}
END_TEST

START_TEST(deallocate_makes_a_hole_and_keeps_the_size)
{
	uint8_t *whole = memcpy(keep(SIZE), keep_pattern(MIB), MIB);

	serve_sparse_file(_i);
	write_unstably(0, whole, MIB);
	succeeds_on(file.handle, op_range(OP_DEALLOCATE, PIECE - 3, PIECE + 6));
	succeeds_on(file.handle, op_range(OP_DEALLOCATE, SIZE - 1, PIECE));
	memset(whole + PIECE - 3, 0, PIECE + 6);
	ck_assert_int_eq(local_status("file").st_size, SIZE);
	ck_assert_int_eq(memcmp(local_contents("file", NULL), whole, SIZE), 0);
	ck_assert_uint_eq(seek(0, NFS4_CONTENT_HOLE).offset, PIECE);
}
END_TEST

START_TEST(a_range_that_cannot_be_reserved_is_refused)
{
	serve_sparse_file(EXT4);
	fails_on(file.handle, op_range(OP_ALLOCATE, 0, 0), NFS4ERR_INVAL);
	fails_on(file.handle, op_range(OP_ALLOCATE, INT64_MAX, 2), NFS4ERR_FBIG);
	fails_on(file.handle, op_range(OP_ALLOCATE, 1, UINT64_MAX), NFS4ERR_FBIG);
	fails_on(root, op_with_range(OP_ALLOCATE, ANONYMOUS_STATEID, 0, 1), NFS4ERR_ISDIR);
	fails_on(file.handle, op_range(OP_ALLOCATE, 0, (uint64_t)100 * MIB), NFS4ERR_NOSPC);
}
END_TEST

START_TEST(changing_space_takes_the_right_to_write)
{
	uint32_t number = _i ? OP_ALLOCATE : OP_DEALLOCATE;

	local_file("file", "text", 0644);
	serve_directory(2, SRV);
	file = nfs4_open(nfs, root,
			 (struct opening){ .name = "file", .access = OPEN4_SHARE_ACCESS_READ });
	fails_on(file.handle, op_range(number, 0, PIECE), NFS4ERR_OPENMODE);
	act_as(ALICE);
	fails_on(file.handle, op_with_range(number, ANONYMOUS_STATEID, 0, PIECE), NFS4ERR_ACCESS);
	ck_assert_str_eq(nfs4_read(&file), "text");

	local_give("file", 0, 0, 06777);
	succeeds_on(file.handle, op_with_range(number, ANONYMOUS_STATEID, 0, PIECE));
	ck_assert_uint_eq(local_status("file").st_mode & ALLPERMS, 0777);
}
END_TEST

void add_hole_tests(TCase *tests)
{
	tcase_add_loop_test(tests, seek_finds_data_and_holes, EXT4, BTRFS + 1);
	tcase_add_test(tests, read_plus_sends_a_hole_without_its_zeros);
	tcase_add_loop_test(tests, bytes_that_were_just_written_are_never_a_hole, 0, FILESYSTEMS);
	tcase_add_loop_test(tests, allocate_reserves_space_and_keeps_the_data, 0, FILESYSTEMS);
	tcase_add_loop_test(tests, deallocate_makes_a_hole_and_keeps_the_size, EXT4, BTRFS + 1);
	tcase_add_test(tests, a_range_that_cannot_be_reserved_is_refused);
	tcase_add_loop_test(tests, changing_space_takes_the_right_to_write, 0, 2);
}
