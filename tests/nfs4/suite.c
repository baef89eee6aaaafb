/* Names, attributes and data in NFSv4. What clients hold is tested in tests/nfs4state. */
#include "tests/nfs4/suite.h"

#include <stdlib.h>
#include <string.h>

enum {
	NAMES_MAX = 256
};

struct client4 *nfs;

struct client4 *client_at(const char *address, uint32_t minor)
{
	static int count;

	return nfs4_start(dial((struct route){ .from = address }), minor,
			  keep_text("client %d", count++));
}

void serve_to(uint32_t minor, const char *exports)
{
	serve_exports(exports, NULL);
	nfs = client_at("127.0.0.1", minor);
}

void serve_directory(uint32_t minor, const char *path)
{
	serve_to(minor, keep_text("%s" OPEN, path));
	enter(path);
}

void serve_new(uint32_t minor, enum filesystem type)
{
	mount_new(type, DISK);
	serve_directory(minor, DISK);
}

void restart(bool kill)
{
	if (kill)
		daemon_kill(&server);
	else
		daemon_stop(&server);
	start_again();
	nfs = client_at("127.0.0.1", nfs->minor);
}

void act_as(uint32_t uid)
{
	nfs->rpc.identity = (struct identity){ .uid = uid, .gid = uid };
}

struct handle find(const char *path)
{
	return nfs4_find(nfs, root, path);
}

struct value4 attribute_of(struct handle file, int number)
{
	return value_of(nfs4_attributes_of(nfs, file, BITS(number)), number);
}

struct handle parent_of(struct handle directory)
{
	return succeeds4(nfs, op_putfh(directory), op_plain(OP_LOOKUPP), op_getfh()).last->handle;
}

static int compare_names(const void *one, const void *other)
{
	return strcmp(*(const char *const *)one, *(const char *const *)other);
}

const char *sorted_names(const struct name4 *entries)
{
	const char *names[NAMES_MAX];
	const char *text = "";
	size_t count = 0;

	for (; entries; entries = entries->next) {
		require(count < NAMES_MAX, "the list is not small");
		names[count++] = entries->name;
	}
	qsort(names, count, sizeof(*names), compare_names);
	for (size_t i = 0; i < count; i++)
		text = keep_text("%s%s ", text, names[i]);
	return text;
}

const char *listing_of(struct client4 *self, struct handle directory)
{
	struct op list = op_readdir((struct cursor){ 0 }, 32768, 32768, BITS(FATTR4_TYPE));
	const struct result4 *page = succeeds4(self, op_putfh(directory), list).last;

	require(page->eof, "the directory is not small");
	return sorted_names(page->entries);
}

const char *contents_of(struct handle file)
{
	return nfs4_read(&(struct open_file){ .client = nfs, .handle = file });
}

struct op op_set(struct attributes4 attributes)
{
	return op_setattr(ANONYMOUS_STATEID, attributes);
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("nfs4", &tests);

	test_needs_filesystems();
	test_needs_privileges();
	add_pseudo_tests(tests);
	add_crossing_tests(tests);
	add_option_tests(tests);
	add_attribute_tests(tests);
	add_change_tests(tests);
	add_listing_tests(tests);
	add_acl_tests(tests);
	add_xattr_tests(tests);
	add_hole_tests(tests);
	add_copy_tests(tests);
	add_refusal_tests(tests);
	return suite;
}
