/* The change attribute, on a filesystem whose times count only seconds. */
#include <string.h>
#include <unistd.h>

#include "tests/nfs4/suite.h"
#include "tests/support/wire/chance.h"

enum {
	ROUNDS = 20, /* so that many fall within one tick, however slow the machine is */
	CHANGE_TYPE_IS_MONOTONIC_INCR = 0,
};

/* Inodes of 128 bytes have no room for nanoseconds. */
static void serve_coarse_disk(uint32_t minor)
{
	const char *directory = DISK;

	local_file("/run/image", "", 0600);
	must(truncate("/run/image", (off_t)16 * MIB));
	program_run(WORDS("mkfs.ext4", "-q", "-b", "4096", "-I", "128", "/run/image"));
	local_directory(directory, 0777);
	program_run(WORDS("mount", "-o", "loop", "/run/image", directory));
	must(rmdir(DISK "/lost+found"));
	serve_directory(minor, directory);
	local_file("file", "text", 0666);
	ck_assert_int_eq(local_status("file").st_ctim.tv_nsec, 0);
}

static uint64_t change_of(struct handle file)
{
	return attribute_of(file, FATTR4_CHANGE).number;
}

#define expect_rise(file, last) expect_rise_at(file, last, __LINE__)

static void expect_rise_at(struct handle file, uint64_t *last, int line)
{
	uint64_t now = change_of(file);

	require(now > *last, "line %d: the change attribute went from %ju to %ju", line,
		(uintmax_t)*last, (uintmax_t)now);
	require(change_of(file) == now, "line %d: it moves without a change", line);
	*last = now;
}

START_TEST(writes_within_one_tick_give_rising_values)
{
	serve_coarse_disk(_i);

	struct handle file = find("file");
	uint64_t last = change_of(file);

	for (int i = 0; i < ROUNDS; i++) {
		succeeds_on(file, op_write(ANONYMOUS_STATEID, 0, "next", 4, UNSTABLE4));
		expect_rise(file, &last);
		succeeds(nfs3_write(file, 0, "more", 4, UNSTABLE));
		expect_rise(file, &last);
	}
	ck_assert_str_eq(contents_of(file), "more");
	ck_assert_uint_eq(change_of(file), last);
}
END_TEST

START_TEST(every_kind_of_change_to_a_file_raises_the_value)
{
	const struct stateid none = ANONYMOUS_STATEID;

	serve_coarse_disk(2);
	local_file("source", "copy", 0644);

	struct handle file = find("file");
	uint64_t last = change_of(file);
	struct ops changes = OPS(
		op_write_text(none, 0, "next"), op_copy(none, none, 0, 0, 4, true),
		op_with_range(OP_DEALLOCATE, none, 0, 2), op_with_range(OP_ALLOCATE, none, 0, 8192),
		op_set(with_number(FATTR4_SIZE, 4)), op_set(with_number(FATTR4_MODE, 0600)),
		op_setxattr(SETXATTR4_EITHER, "name", "value", 5),
		op_with_name(OP_REMOVEXATTR, "name"));

	for (int i = 0; i < changes.count; i++) {
		struct results results =
			succeeds4(nfs, op_putfh(find("source")), op_plain(OP_SAVEFH),
				  op_putfh(file), changes.list[i], op_getattr(BITS(FATTR4_CHANGE)));

		expect_rise(file, &last);
		ck_assert_uint_eq(number_of(results.last->attributes, FATTR4_CHANGE), last);
	}
	succeeds(nfs3_link(file, root, "again"));
	expect_rise(file, &last);
	succeeds_on(root, op_remove("again"));
	expect_rise(file, &last);
}
END_TEST

START_TEST(a_local_change_shows_at_once)
{
	serve_coarse_disk(_i);

	struct open_file file = nfs4_open(nfs, root, (struct opening){ .name = "file" });
	uint64_t last = change_of(file.handle);

	for (size_t size = 10; size < 10 + ROUNDS; size++) {
		local_file("file", keep_repeated('x', size), 0666);
		ck_assert_uint_eq(attribute_of(file.handle, FATTR4_SIZE).number, size);
		expect_rise(file.handle, &last);
		ck_assert_uint_eq(strlen(nfs4_read(&file)), size);
	}
	must(chmod("file", 0600));
	expect_rise(file.handle, &last);
}
END_TEST

START_TEST(the_value_does_not_go_back_across_a_restart)
{
	serve_coarse_disk(1);

	struct handle file = find("file");
	uint64_t last = change_of(file);

	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < ROUNDS; i++) {
			succeeds(nfs3_write(file, 0, "next", 4, UNSTABLE));
			expect_rise(file, &last);
		}
		restart(_i);
		ck_assert_uint_ge(change_of(file), last);
		last = change_of(file);
	}
}
END_TEST

#define expect_info(info, directory, last) expect_info_at(info, directory, last, __LINE__)

static void expect_info_at(struct change4 info, struct handle directory, uint64_t *last, int line)
{
	require(info.atomic && info.before == *last, "line %d: `before` is %ju, not %ju", line,
		(uintmax_t)info.before, (uintmax_t)*last);
	expect_rise_at(directory, last, line);
	require(info.after == *last, "line %d: `after` is %ju, not %ju", line,
		(uintmax_t)info.after, (uintmax_t)*last);
}

static struct result4 ask_with_saved(struct handle saved, struct handle current, struct op op)
{
	return *succeeds4(nfs, op_putfh(saved), op_plain(OP_SAVEFH), op_putfh(current), op).last;
}

static void check_change_info(void)
{
	struct handle inner = new_directory("inner", 0777);
	uint64_t last = change_of(root);
	uint64_t of_inner = change_of(inner);
	struct open_file made = nfs4_create(nfs, root, "made");

	expect_info(made.result.change, root, &last);
	expect_info(succeeds_on(root, op_mkdir("new")).change, root, &last);
	expect_info(succeeds_on(root, op_remove("new")).change, root, &last);
	expect_info(succeeds_on(root, op_symlink("link", "made")).change, root, &last);
	expect_info(ask_with_saved(made.handle, root, op_with_name(OP_LINK, "again")).change, root,
		    &last);

	struct result4 renamed = ask_with_saved(root, root, op_rename("again", "renamed"));
	uint64_t same = last;

	expect_info(renamed.change, root, &last);
	expect_info(renamed.target_change, root, &same);
	renamed = ask_with_saved(root, inner, op_rename("renamed", "moved"));
	expect_info(renamed.change, root, &last);
	expect_info(renamed.target_change, inner, &of_inner);

	struct change4 unchanged = nfs4_create(nfs, root, "made").result.change;

	ck_assert(unchanged.before == last && unchanged.after == last);
}

/* mergerfs is left out, as it may refuse to rename between directories. */
START_TEST(change_info_agrees_with_getattr_within_one_tick)
{
	serve_coarse_disk(_i);
	check_change_info();
}
END_TEST

/* mergerfs is left out, as it may refuse to rename between directories. */
START_TEST(change_info_agrees_with_getattr_with_finer_times)
{
	serve_new(2, _i);
	check_change_info();
}
END_TEST

/* Keeps a listing for as long as Linux would. */
struct cache {
	struct client4 *client;
	uint64_t change;
	const char *names;
};

static void revalidate(struct cache *cache)
{
	uint64_t change = number_of(nfs4_attributes_of(cache->client, root, BITS(FATTR4_CHANGE)),
				    FATTR4_CHANGE);

	if (change > cache->change)
		*cache = (struct cache){ cache->client, change, listing_of(cache->client, root) };
}

static struct call call_to_toggle(const struct cache *cache, const char *name)
{
	return nfs4_call(
		cache->client,
		OPS(op_putfh(root), local_exists(name) ? op_remove(name) : op_symlink(name, "x")));
}

/* If nothing came between, a client mends its listing by itself. Only `name` may differ then. */
static void take_reply(struct cache *cache, const char *name)
{
	struct results results = nfs4_decode(rpc_receive(&cache->client->rpc));
	struct change4 info = results.last->change;
	struct name4 *entries = NULL;

	require(results.status == NFS4_OK, "a change gave %u", results.status);
	if (!info.atomic || info.before != cache->change)
		return;
	for (char *rest =
		     keep_text("%s%s", cache->names, results.last->number == OP_CREATE ? name : "");
	     rest && *rest;) {
		struct name4 *entry = keep(sizeof(*entry));

		*entry = (struct name4){ strsep(&rest, " "), .next = entries };
		if (results.last->number == OP_CREATE || strcmp(entry->name, name) != 0)
			entries = entry;
	}
	cache->names = sorted_names(entries);
	cache->change = info.after;
}

START_TEST(two_clients_that_change_a_directory_both_end_with_the_true_listing)
{
	serve_coarse_disk(2);
	chance_seed(1);
	ck_assert_uint_eq(attribute_of(root, FATTR4_CHANGE_ATTR_TYPE).number,
			  CHANGE_TYPE_IS_MONOTONIC_INCR);

	struct cache caches[] = { { nfs, 0, "" }, { client_at(NULL, 0), 0, "" } };

	for (int round = 0; round < 5 * ROUNDS; round++) {
		const char *names[COUNT_OF(caches)] = { NULL };

		for (int i = 0; i < COUNT_OF(caches); i++) {
			if (one_in(3))
				continue;
			names[i] = keep_text("%d-%u", i, chance_below(4));
			rpc_send(&caches[i].client->rpc, call_to_toggle(&caches[i], names[i]));
		}
		for (int i = 0; i < COUNT_OF(caches); i++)
			if (names[i])
				take_reply(&caches[i], names[i]);
		for (int i = 0; i < COUNT_OF(caches); i++) {
			revalidate(&caches[i]);
			ck_assert_str_eq(caches[i].names, names_in(root));
		}
	}
}
END_TEST

void add_change_tests(TCase *tests)
{
	tcase_add_loop_test(tests, writes_within_one_tick_give_rising_values, 0, MINOR_VERSIONS);
	tcase_add_test(tests, every_kind_of_change_to_a_file_raises_the_value);
	tcase_add_loop_test(tests, a_local_change_shows_at_once, 0, MINOR_VERSIONS);
	tcase_add_loop_test(tests, the_value_does_not_go_back_across_a_restart, 0, 2);
	tcase_add_loop_test(tests, change_info_agrees_with_getattr_within_one_tick, 0,
			    MINOR_VERSIONS);
	tcase_add_loop_test(tests, change_info_agrees_with_getattr_with_finer_times, 0, MERGERFS);
	tcase_add_test(tests, two_clients_that_change_a_directory_both_end_with_the_true_listing);
}
