/* Randomly damaged files must not crash the parser, export to everyone or give an invalid table. */
#include <stdlib.h>
#include <string.h>

#include "server/exports/file/file.h"
#include "tests/unit/exports/fixture.h"

enum {
	SEEDS = 4,
	ROUNDS = 1500,
	EDITS_MAX = 6,
	FILE_ROOM = 1024,
};

/* There is no `*` here or in `pieces`, so an export to everyone can only be the parser's fault. */
static const char *const originals[] = {
	"# shares\n\"/a b\"/c\\040d -rw,async 203.0.113.1 x.test(ro,anonuid=-2) "
	"\\\n\t@staff(mp=/a)\n",
	"/a 10.1.0.0/255.255.0.0(fsid=0x11) 2001:db8::/64(sec=krb5,rw,sec=sys:none,ro)\r\n"
	"/a/ elm?.home.test(xprtsec=tls) fe80::1%lo gss/krb5\r\n/b localhost(fsid=root,pnfs)",
	"V4: /\n/a /b -ro -maproot=jo:5 -network 10.1 -mask=255.255.0.0\n/My\\ Disk x -mapall=1\n",
};

static const char *const pieces[] = {
	" ", "\n",     "\r",     "\\",     "\\\n",     "\"",    "#",          "(",     ")",
	",", "=",      "-",      "/",      ":",        ".",     "..",         "@",     "[",
	"]", "?",      "%",      "0",      "999",      "\\012", "\\051",      "\\377", "\\134",
	"'", "\u00a0", "\u2028", "\ufeff", "sec=none", ",mp=/", " -network ",
};

struct file {
	char bytes[FILE_ROOM];
	size_t size;
};

static size_t below(unsigned short random[3], size_t limit)
{
	return (size_t)nrand48(random) % limit;
}

static void splice_in(struct file *file, size_t at, size_t removed, const char *added,
		      size_t length)
{
	memmove(file->bytes + at + length, file->bytes + at + removed, file->size - at - removed);
	memcpy(file->bytes + at, added, length);
	file->size += length - removed;
}

static void damage(struct file *file, unsigned short random[3])
{
	size_t at = below(random, file->size + 1);
	size_t after = file->size - at;
	const char *piece = pieces[below(random, COUNT_OF(pieces))];
	char byte = (char)below(random, 256);

	switch (below(random, 4)) {
	case 0:
		splice_in(file, at, below(random, after / 4 + 1), "", 0);
		break;
	case 1:
		splice_in(file, at, after > 0, &byte, byte != '*');
		break;
	default:
		splice_in(file, at, 0, piece, strlen(piece));
	}
}

static void assert_table_is_valid(void)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct export_entry *entry = &table->exports[i];

		ck_assert(entry->path[0] == '/' && !strstr(entry->path, "//"));
		ck_assert(i == 0 || strcmp(entry[-1].path, entry->path) < 0);
		ck_assert(strcmp(matched_client(entry->path, "198.51.100.200"), "*") != 0);
	}
	for (size_t i = 0; i < diagnostics.count; i++)
		ck_assert(!diagnostics.items[i].place.line == !diagnostics.items[i].place.column);
	assert_round_trip();
}

START_TEST(damaged_files_give_a_valid_table)
{
	unsigned short random[3] = { (unsigned short)_i, 1, 2 };
	unsigned with_errors = 0;
	unsigned with_exports = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		const char *original = originals[round % COUNT_OF(originals)];
		struct file file = { .size = 0 };

		splice_in(&file, 0, 0, original, strlen(original));
		for (size_t edits = 1 + below(random, EDITS_MAX); edits > 0; edits--)
			damage(&file, random);

		/* Of exactly the right size, so that a sanitizer sees any read past the end. */
		char *exact = memcpy(must_malloc(file.size), file.bytes, file.size);

		table = export_text_read("f", exact, file.size, &diagnostics);
		free(exact);
		assert_table_is_valid();
		with_errors += diagnostics.errors > 0;
		with_exports += table->count > 0;
		forget_table();
	}
	ck_assert_uint_gt(with_errors, ROUNDS / 10);
	ck_assert_uint_gt(with_exports, ROUNDS / 10);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("exports mutation");

	tcase_add_loop_test(exports_case(suite, "seeded"), damaged_files_give_a_valid_table, 0,
			    SEEDS);
	return suite;
}
