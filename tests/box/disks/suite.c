/* The daemon on real filesystems, with and without privilege. */
#include "tests/box/disks/suite.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
	FILES_MAX = 64
};

struct met {
	const char *path;
	struct handle handle;
	struct attributes attributes;
};

void serve_disk(enum privilege privilege)
{
	run_daemon(privilege);
	serve_exports(DISK OPEN, NULL);
	enter(DISK);
}

void fill_state_disk(void)
{
	int ballast = open(keep_text("%s/ballast", server.state), O_WRONLY | O_CREAT, 0600);

	require(local_status(server.state).st_dev !=
			local_status(keep_text("%s/..", server.state)).st_dev,
		"the state directory has no disk of its own");
	/* The daemon would remove this list, and so make room. */
	unlink(keep_text("%s/grace-files", server.state));
	for (off_t step = MIB; step >= 4096; step /= 16)
		while (fallocate(ballast, 0, lseek(ballast, 0, SEEK_END), step) == 0)
			continue;
	close(ballast);
}

void expect_no_change_in(struct handle directory, uint32_t status)
{
	fails(nfs3_create(directory, "new", UNCHECKED, with_mode(0644)), status);
	fails(nfs3_mkdir(directory, "new", with_mode(0755)), status);
	fails(nfs3_symlink(directory, "new", "target"), status);
	fails(nfs3_remove(directory, "file"), status);
	fails(nfs3_rename(directory, "file", directory, "new"), status);
	fails(nfs3_setattr(directory, with_mode(0700)), status);
}

static struct met meet(const struct met *directory, const struct entry *entry)
{
	struct result found = succeeds(nfs3_lookup(directory->handle, entry->name));
	struct met met = { keep_text("%s/%s", directory->path, entry->name), found.handle,
			   attributes_of(found.handle) };

	require(found.attributes.fsid == met.attributes.fsid &&
			found.attributes.fileid == met.attributes.fileid,
		"LOOKUP and GETATTR disagree about %s", met.path);
	require(!entry->handle.length || same_handle(entry->handle, met.handle),
		"LOOKUP and READDIRPLUS disagree about %s", met.path);
	return met;
}

void expect_distinct_files(int count)
{
	struct met all[FILES_MAX] = { { ".", root, attributes_of(root) } };
	int known = 1;

	for (const struct met *each = all; each < all + known; each++) {
		for (const struct met *earlier = all; earlier < each; earlier++)
			require(earlier->attributes.fsid != each->attributes.fsid ||
					earlier->attributes.fileid != each->attributes.fileid,
				"%s and %s share an fsid and file id", earlier->path, each->path);
		if (each->attributes.type != NF3DIR)
			continue;

		struct call list = nfs3_readdirplus(each->handle, (struct cursor){ 0 }, 8192, 8192);

		for (const struct entry *entry = succeeds(list).entries; entry; entry = entry->next)
			if (entry->name[strspn(entry->name, ".")] && known < FILES_MAX)
				all[known++] = meet(each, entry);
	}
	ck_assert_int_eq(known, count);
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("disks", &tests);

	test_needs_filesystems();
	test_needs_privileges();
	add_every_filesystem_tests(tests);
	add_one_filesystem_tests(tests);
	add_submount_tests(tests);
	add_unprivileged_tests(tests);
	add_confinement_tests(tests);
	add_hung_tests(tests);
	add_late_tests(tests);
	add_listing_tests(tests);
	add_map_tests(tests);
	add_numbering_tests(tests);
	add_quirk_tests(tests);
	return suite;
}
