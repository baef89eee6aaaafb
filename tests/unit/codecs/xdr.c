/* The XDR codecs, against the vectors and against bad input. */
#include <stdlib.h>
#include <string.h>

#include "server/xdr/mount.h"
#include "server/xdr/portmap.h"
#include "server/xdr/rpc.h"
#include "tests/unit/codecs/codecs.h"

enum {
	BYTES_MAX = 2048,
	REFUSED = -1,
};

static _Alignas(XDR_UNIT) uint8_t input[BYTES_MAX];
static _Alignas(XDR_UNIT) uint8_t output[BYTES_MAX];

/* The number of bytes used, or REFUSED. */
static long run(xdr_codec *codec, void *value, enum xdr_op direction, void *bytes, size_t size)
{
	XDR xdr;

	xdrmem_create(&xdr, bytes, (unsigned)size, direction);
	return codec(&xdr, value) ? (long)xdr_getpos(&xdr) : REFUSED;
}

static long encode(xdr_codec *codec, void *value, size_t room)
{
	memset(output, 0xee, sizeof(output));
	return run(codec, value, XDR_ENCODE, output, room);
}

/*
 * Decodes the first `length` bytes of `input`, and encodes the value again into `output`. The
 * blocks are of the exact size, so that a sanitizer sees any step beyond them.
 */
static long decode(const struct vector *vector, size_t length)
{
	void *bytes = memcpy(must_malloc(length + !length), input, length);
	void *value = must_calloc(1, vector->size);
	long used = run(vector->codec, value, XDR_DECODE, bytes, length);

	if (used != REFUSED)
		ck_assert_int_ne(encode(vector->codec, value, sizeof(output)), REFUSED);
	free(value);
	free(bytes);
	return used;
}

static const struct vector *const families[] = { nfs3_vectors, rpc_vectors };

static void for_each_vector(int family, void (*check)(const struct vector *vector, size_t length))
{
	for (const struct vector *vector = families[family]; vector->codec; vector++)
		check(vector, from_hex(vector->hex, input, sizeof(input)));
}

#define assert_of(vector, condition) \
	ck_assert_msg(condition, "%s, %s: not %s", (vector)->name, (vector)->hex, #condition)

static void check_both_ways(const struct vector *vector, size_t length)
{
	assert_of(vector, encode(vector->codec, vector->value, length) == (long)length);
	assert_of(vector, memcmp(output, input, length) == 0);

	/* U-Boot sends surplus bytes. */
	for (size_t surplus = 0; surplus <= 5; surplus += 5) {
		assert_of(vector, decode(vector, length + surplus) == (long)length);
		assert_of(vector, memcmp(output, input, length) == 0);
	}
}

START_TEST(values_have_the_bytes_that_the_rfcs_give_them)
{
	for_each_vector(_i, check_both_ways);
}
END_TEST

static void check_truncations(const struct vector *vector, size_t length)
{
	for (size_t cut = 0; cut < length; cut++)
		assert_of(vector, decode(vector, cut) == REFUSED &&
					  encode(vector->codec, vector->value, cut) == REFUSED &&
					  output[cut] == 0xee);
}

START_TEST(too_few_bytes_are_refused_in_both_directions)
{
	for_each_vector(_i, check_truncations);
}
END_TEST

/* What is still taken must fit the input, and so must its encoding. */
static void check_lies(const struct vector *vector, size_t length)
{
	static const uint32_t lies[] = { 65,         1025,       0x7ffffffb, 0x7ffffffc,
					 0x80000000, 0xfffffffd, 0xffffffff };
	uint32_t *words = (uint32_t *)input;

	for (size_t at = 0; at < length / XDR_UNIT; at++) {
		uint32_t truth = words[at];

		for (size_t i = 0; i < COUNT_OF(lies); i++) {
			words[at] = htonl(lies[i]);

			long used = decode(vector, length);

			assert_of(vector, used == REFUSED ||
						  (used <= (long)length && output[length] == 0xee));
		}
		words[at] = truth;
	}
}

START_TEST(no_lying_word_leads_beyond_the_input)
{
	for_each_vector(_i, check_lies);
}
END_TEST

/* After the vector's bytes comes a word that may be `most`, and then as many zeros as it needs. */
static const struct {
	struct vector start;
	uint32_t most;
} bounds[] = {
	{ VECTOR(nfs_fh3, "", 0), 64 },
	{ VECTOR(dirpath, "", { 0 }), 1024 },
	{ VECTOR(groupnode, "", { 0 }), 255 },
	{ VECTOR(rpc_auth, "00000001", 0), 400 },
	{ VECTOR(authsys, "00000000", 0), 255 },
	{ VECTOR(authsys, "00000000 00000000 00000000 00000000", 0), 16 },
	{ VECTOR(mountres3, "00000000 00000000", 0), MOUNT_FLAVORS_MAX },
	{ VECTOR(universal_address, "", { 0 }), BINDING_TEXT_MAX },
	{ VECTOR_OF(call_start, call_header, "00000007", 0), CALL },
	{ VECTOR(reply_header, "00000007", 0), REPLY },
	{ VECTOR(setattr3args, "00000000", .guarded = false), true },
	{ VECTOR(mkdir3args, "00000000 00000000 00000000 00000000 00000000 00000000",
		 .where.name = { 0 }),
	  SET_TO_CLIENT_TIME },
	{ VECTOR(write3args, "00000000 0000000000000000 00000000", .stable = 0), FILE_SYNC },
	{ VECTOR(create3args, "00000000 00000000", .mode = 0), EXCLUSIVE },
};

START_TEST(lengths_and_choices_end_where_their_types_say)
{
	for (size_t i = 0; i < COUNT_OF(bounds); i++) {
		const struct vector *start = &bounds[i].start;

		memset(input, 0, sizeof(input));

		uint32_t *word = (uint32_t *)(input + from_hex(start->hex, input, sizeof(input)));

		*word = htonl(bounds[i].most);
		assert_of(start, decode(start, sizeof(input)) != REFUSED);
		*word = htonl(bounds[i].most + 1);
		assert_of(start, decode(start, sizeof(input)) == REFUSED);
	}
}
END_TEST

/* clang-format off */
#define POST { .present = true }
#define WCC { POST, POST }
#define FH { .length = NFS3_FHSIZE }

static const struct {
	struct vector largest;
	long size;
} sizes[] = {
	{ VECTOR(nfs_fh3, "", .length = NFS3_FHSIZE), NFS_FH3_SIZE },
	{ VECTOR(getattr3res, "", .status = 0), GETATTR3RES_SIZE },
	{ VECTOR(wccstat3, "", .wcc = WCC), WCCSTAT3_SIZE },
	{ VECTOR(lookup3res, "", 0, FH, POST, POST), LOOKUP3RES_SIZE },
	{ VECTOR(access3res, "", .attributes = POST), ACCESS3RES_SIZE },
	{ VECTOR(readlink3res, "", .attributes = POST), READLINK3RES_SIZE },
	{ VECTOR(read3res, "", .attributes = POST), READ3RES_SIZE },
	{ VECTOR(write3res, "", .wcc = WCC), WRITE3RES_SIZE },
	{ VECTOR(create3res, "", 0, { true, FH }, POST, WCC), CREATE3RES_SIZE },
	{ VECTOR(rename3res, "", 0, WCC, WCC), RENAME3RES_SIZE },
	{ VECTOR(link3res, "", 0, POST, WCC), LINK3RES_SIZE },
	{ VECTOR(readdir3res, "", .attributes = POST), READDIR3RES_SIZE },
	{ VECTOR(fsstat3res, "", .attributes = POST), FSSTAT3RES_SIZE },
	{ VECTOR(fsinfo3res, "", .attributes = POST), FSINFO3RES_SIZE },
	{ VECTOR(pathconf3res, "", .attributes = POST), PATHCONF3RES_SIZE },
	{ VECTOR(commit3res, "", .wcc = WCC), COMMIT3RES_SIZE },
	{ VECTOR(mountres3, "", 0, FH, .flavor_count = MOUNT_FLAVORS_MAX), MOUNTRES3_SIZE },
	{ VECTOR(reply_header, "", .stat = SUCCESS), RPC_REPLY_HEADER_SIZE },
	{ VECTOR(reply_header, "", .stat = PROG_MISMATCH), RPC_ERROR_REPLY_MAX },
};
/* clang-format on */

START_TEST(each_size_is_that_of_the_largest_encoding)
{
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		const struct vector *largest = &sizes[i].largest;

		assert_of(largest,
			  encode(largest->codec, largest->value, sizeof(output)) == sizes[i].size);
	}
}
END_TEST

static void assert_encodes_to(xdr_codec *codec, void *value, const char *hex)
{
	size_t length = from_hex(hex, input, sizeof(input));

	ck_assert_int_eq(run(codec, value, XDR_ENCODE, output, sizeof(output)), length);
	ck_assert_mem_eq(output, input, length);
}

START_TEST(a_list_takes_what_fits_and_always_ends)
{
	struct entry3 fits = { 1, SPAN("a"), 2 };
	struct entry3 too_long = { 3, SPAN("bbbbb"), 4 };
	struct readdir3res result = { .cookieverf = 9, .eof = true };
	xdr_codec *codec = (xdr_codec *)xdr_entry3;
	struct list_writer writer;
	uint32_t room[14];

	xdr_list_begin(&writer, room, sizeof(room));
	ck_assert(xdr_list_add(&writer, codec, &fits));
	ck_assert(!xdr_list_add(&writer, codec, &too_long));
	ck_assert(xdr_list_add(&writer, codec, &fits));
	ck_assert(!xdr_list_add(&writer, codec, &fits));
	result.entries = xdr_list_end(&writer);
	assert_encodes_to((xdr_codec *)xdr_readdir3res, &result,
			  "00000000 00000000 0000000000000009 "
			  "00000001 0000000000000001 00000001 61000000 0000000000000002 "
			  "00000001 0000000000000001 00000001 61000000 0000000000000002 "
			  "00000000 00000001");
}
END_TEST

START_TEST(an_export_holds_a_list_of_groups)
{
	struct exportnode node = { .directory = SPAN("/") };
	struct list_writer writer;
	uint32_t room[8];

	assert_encodes_to((xdr_codec *)xdr_exportnode, &node, "00000001 2f000000 00000000");
	xdr_list_begin(&writer, room, sizeof(room));
	ck_assert(xdr_list_add(&writer, (xdr_codec *)xdr_groupnode,
			       &(struct groupnode){ SPAN("*") }));
	node.groups = xdr_list_end(&writer);
	assert_encodes_to((xdr_codec *)xdr_exportnode, &node,
			  "00000001 2f000000 00000001 00000001 2a000000 00000000");
}
END_TEST

START_TEST(data_that_is_already_in_place_gets_its_padding)
{
	struct dirpath in_place = { { output + XDR_UNIT, 1 } };

	memset(output, 'x', sizeof(output));
	assert_encodes_to((xdr_codec *)xdr_dirpath, &in_place, "00000001 78000000");
}
END_TEST

START_TEST(a_span_is_text_only_if_it_fits_and_has_no_nul)
{
	char text[4];

	ck_assert(span_to_text(span_of("abc"), text, sizeof(text)));
	ck_assert_str_eq(text, "abc");
	ck_assert(!span_to_text(span_of("abcd"), text, sizeof(text)));
	ck_assert(!span_to_text((struct span)SPAN("a\0c"), text, sizeof(text)));
}
END_TEST

void add_xdr_tests(Suite *suite)
{
	TCase *tests = test_case(suite, "xdr");

	add_for_each(tests, values_have_the_bytes_that_the_rfcs_give_them, families);
	add_for_each(tests, too_few_bytes_are_refused_in_both_directions, families);
	add_for_each(tests, no_lying_word_leads_beyond_the_input, families);
	tcase_add_test(tests, lengths_and_choices_end_where_their_types_say);
	tcase_add_test(tests, each_size_is_that_of_the_largest_encoding);
	tcase_add_test(tests, a_list_takes_what_fits_and_always_ends);
	tcase_add_test(tests, an_export_holds_a_list_of_groups);
	tcase_add_test(tests, data_that_is_already_in_place_gets_its_padding);
	tcase_add_test(tests, a_span_is_text_only_if_it_fits_and_has_no_nul);
}
