/*
 * Random operations, each made over NFS in the served directory and by a system call in a twin
 * directory. Both must give the same status, the same data and attributes, and in the end the same
 * tree.
 */
#include "tests/wire/properties.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "tests/support/box/privilege.h"

enum {
	SEEDS = SANITIZED ? 4 : 8,
	STEPS = 3000,
	KNOWN_MAX = 12,
	PAGE_OF_LISTING = 256,
};

static const char *const names[] = { "a", "b", "c", "d" };
static const uid_t users[] = { 0, ALICE, ALICE, BOB };
static const mode_t modes[] = { 0777, 0777, 0777, 0755, 0700,  0666,  0644,  0555,
				0333, 0111, 0444, 0,    01777, 02777, 04755, 06777 };

/* Each pair of seeds takes the next of these. */
static const enum dialect dialects[] = { VERSION_3, VERSION_4_2, VERSION_3, VERSION_4_0,
					 VERSION_4_1 };

struct step step;

static struct file known[KNOWN_MAX];
static const uint8_t *noise;

void act_as(uid_t user)
{
	setfsgid(user);
	setfsuid(user);
}

struct stat twin_status(const struct file *file)
{
	struct stat status;

	must(fstat(file->twin, &status));
	return status;
}

const char *twin_path(const struct file *file)
{
	return keep_text("/proc/self/fd/%d", file->twin);
}

bool is_gone(const struct file *file)
{
	return twin_status(file).st_nlink == 0;
}

/* The status codes of NFS equal Linux's errno values here, except for ENOTEMPTY. */
uint32_t status_of(long returned)
{
	if (returned >= 0)
		return NFS3_OK;
	return errno == ENOTEMPTY ? NFS3ERR_NOTEMPTY : (uint32_t)errno;
}

static struct result ask(struct call call, uint32_t due)
{
	struct result result = ask_expecting(call, due);

	expect(result.status == due, "NFS gave %u, not %u", result.status, due);
	return result;
}

void expect_like_twin(struct attributes sent, const struct file *file)
{
	struct stat twin = twin_status(file);

	expect(sent.present && sent.mode == (twin.st_mode & ALLPERMS) &&
		       sent.links == twin.st_nlink && sent.uid == twin.st_uid &&
		       sent.gid == twin.st_gid &&
		       (S_ISDIR(twin.st_mode) || sent.size == (uint64_t)twin.st_size),
	       "mode %o, %u links, %u:%u, %ju bytes, not mode %o, %ju links, %u:%u, %jd bytes",
	       sent.mode, sent.links, sent.uid, sent.gid, (uintmax_t)sent.size, twin.st_mode,
	       (uintmax_t)twin.st_nlink, twin.st_uid, twin.st_gid, (intmax_t)twin.st_size);
}

/* Stores the file in a random slot of `known`, other than the first, which holds the root. */
uint32_t remember(struct result result)
{
	if (result.status != NFS3_OK)
		return result.status;

	struct file found = { result.handle,
			      openat(step.directory->twin, step.name, O_PATH | O_NOFOLLOW) };
	struct file *place = &known[1 + chance_below(KNOWN_MAX - 1)];

	must(found.twin);
	expect_like_twin(result.attributes, &found);
	close(place->twin);
	*place = found;
	return NFS3_OK;
}

static uint32_t look_up(void)
{
	struct stat status;
	int found = fstatat(step.directory->twin, step.name, &status, AT_SYMLINK_NOFOLLOW);
	uint32_t due = status_of(found);

	return remember(ask(nfs3_lookup(step.directory->handle, step.name),
			    unless_gone(step.directory, due)));
}

/* An unchecked CREATE opens nothing, so any regular file will do. */
static uint32_t create(void)
{
	createmode3 how = one_in(2) ? GUARDED : UNCHECKED;
	uint32_t due = status_of(mknodat(step.directory->twin, step.name, S_IFREG | step.mode, 0));
	struct stat there;

	if (due == NFS3ERR_EXIST && how == UNCHECKED &&
	    fstatat(step.directory->twin, step.name, &there, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISREG(there.st_mode))
		due = NFS3_OK;
	return remember(
		ask(nfs3_create(step.directory->handle, step.name, how, with_mode(step.mode)),
		    unless_gone(step.directory, due)));
}

static uint32_t make_directory(void)
{
	uint32_t due = status_of(mkdirat(step.directory->twin, step.name, step.mode));

	return remember(ask(nfs3_mkdir(step.directory->handle, step.name, with_mode(step.mode)),
			    unless_gone(step.directory, due)));
}

static uint32_t make_symlink(void)
{
	uint32_t due = status_of(symlinkat(step.other_name, step.directory->twin, step.name));

	return remember(ask(nfs3_symlink(step.directory->handle, step.name, step.other_name),
			    unless_gone(step.directory, due)));
}

/* Where two errors apply, either may be given. Version 4 looks at the new name's place first. */
static uint32_t unless_unfit(const struct file *from, const struct file *to, uint32_t due)
{
	if (speaks_version4() && !S_ISDIR(twin_status(to).st_mode))
		return unless_gone(to, NFS3ERR_NOTDIR);
	return unless_gone(from, unless_gone(to, due));
}

static uint32_t make_link(void)
{
	uint32_t due = status_of(linkat(AT_FDCWD, twin_path(step.file), step.directory->twin,
					step.name, AT_SYMLINK_FOLLOW));

	if (speaks_version4() && S_ISDIR(twin_status(step.file).st_mode))
		due = NFS3ERR_ISDIR;
	return ask(nfs3_link(step.file->handle, step.directory->handle, step.name),
		   unless_unfit(step.file, step.directory, due))
		.status;
}

static uint32_t move(void)
{
	const struct file *from = step.directory;
	const struct file *to = step.other_directory;
	uint32_t due = status_of(renameat(from->twin, step.name, to->twin, step.other_name));

	if (!S_ISDIR(twin_status(to).st_mode))
		due = NFS3ERR_NOTDIR;
	return ask(nfs3_rename(from->handle, step.name, to->handle, step.other_name),
		   unless_unfit(from, to, due))
		.status;
}

/* In version 4 one operation removes both files and directories. */
static uint32_t remove_twin(int flags)
{
	int directory = step.directory->twin;
	struct stat there;

	if (speaks_version4() && fstatat(directory, step.name, &there, AT_SYMLINK_NOFOLLOW) == 0)
		flags = S_ISDIR(there.st_mode) ? AT_REMOVEDIR : 0;
	return status_of(unlinkat(directory, step.name, flags));
}

static uint32_t remove_file(void)
{
	uint32_t due = remove_twin(0);

	return ask(nfs3_remove(step.directory->handle, step.name), unless_gone(step.directory, due))
		.status;
}

static uint32_t remove_directory(void)
{
	uint32_t due = remove_twin(AT_REMOVEDIR);

	return ask(nfs3_rmdir(step.directory->handle, step.name), unless_gone(step.directory, due))
		.status;
}

/*
 * RFC 1813, 4.4: a server cannot know that a file is open, so its owner may always read and write
 * it, and whoever may execute it may read it. No symbolic link is followed.
 */
uint32_t open_twin(const struct file *file, int access, int *opened)
{
	struct stat status = twin_status(file);
	const char *path = twin_path(file);

	*opened = -1;
	if (is_gone(file))
		return NFS3ERR_STALE;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? NFS3ERR_ISDIR : NFS3ERR_INVAL;
	if (status.st_uid == step.user ||
	    (access == O_RDONLY && faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0))
		act_as(0);
	*opened = open(path, access);

	uint32_t due = status_of(*opened);

	act_as(step.user);
	return due;
}

static uint32_t write_data(void)
{
	int twin;
	uint32_t due = open_twin(step.file, O_WRONLY, &twin);

	if (due == NFS3_OK) {
		must(pwrite(twin, step.data, step.count, step.offset));
		close(twin);
	}
	return ask(nfs3_write(step.file->handle, step.offset, step.data, step.count, UNSTABLE), due)
		.status;
}

void expect_data_like_twin(struct result result, int opened)
{
	struct xdr data = { .bytes = keep(step.count) };
	bool at_end = (off_t)step.offset + step.count >= lseek(opened, 0, SEEK_END);

	data.length = (size_t)pread(opened, data.bytes, step.count, step.offset);
	expect(same_bytes(result.data, data) && result.eof == at_end,
	       "%u bytes at %u differ, or whether they reach the end", step.count, step.offset);
}

static uint32_t read_data(void)
{
	int twin;
	uint32_t due = open_twin(step.file, O_RDONLY, &twin);
	struct result result = ask(nfs3_read(step.file->handle, step.offset, step.count), due);

	if (due == NFS3_OK) {
		expect_data_like_twin(result, twin);
		close(twin);
	}
	return due;
}

static uint32_t resize(void)
{
	int twin;
	uint32_t due = open_twin(step.file, O_WRONLY, &twin);

	if (due == NFS3_OK) {
		must(ftruncate(twin, step.offset));
		close(twin);
	}
	return ask(nfs3_setattr(step.file->handle, with_size(step.offset)), due).status;
}

/* A symbolic link has no mode on Linux, and the kernel's NFS server also ignores the change. */
static uint32_t change_mode(void)
{
	uint32_t due = S_ISLNK(twin_status(step.file).st_mode)
			       ? NFS3_OK
			       : status_of(chmod(twin_path(step.file), step.mode));

	return ask(nfs3_setattr(step.file->handle, with_mode(step.mode)),
		   unless_gone(step.file, due))
		.status;
}

static uint32_t change_owner(void)
{
	uid_t owner = one_of(users);
	gid_t group = one_of(users);
	uint32_t due = status_of(fchownat(step.file->twin, "", owner, group, AT_EMPTY_PATH));

	return ask(nfs3_setattr(step.file->handle, with_owner(owner, group)),
		   unless_gone(step.file, due))
		.status;
}

/* Encodes a set of names as a sum, in which each name has its own hexadecimal digit. */
static uint64_t weight_of(const char *name)
{
	for (int i = 0; i < COUNT_OF(names); i++)
		if (strcmp(name, names[i]) == 0)
			return UINT64_C(0x10) << 4 * i;
	expect(strcmp(name, ".") == 0 || strcmp(name, "..") == 0, "\"%s\" is listed", name);
	return 1;
}

static uint32_t list(void)
{
	DIR *twin = opendir(twin_path(step.directory));
	uint32_t due = status_of(twin ? 0 : -1);
	bool plus = one_in(2);
	struct result page = { 0 };
	uint64_t listed = 0;
	uint64_t present = 0;

	for (const struct dirent *entry; twin && (entry = readdir(twin));)
		if (entry->d_name[0] != '.' || !speaks_version4())
			present += weight_of(entry->d_name);
	if (twin)
		closedir(twin);
	while (page.status == NFS3_OK && !page.eof) {
		struct handle directory = step.directory->handle;

		page = ask(plus ? nfs3_readdirplus(directory, page.cursor, PAGE_OF_LISTING,
						   2 * PAGE_OF_LISTING)
				: nfs3_readdir(directory, page.cursor, PAGE_OF_LISTING),
			   unless_gone(step.directory, due));
		for (const struct entry *entry = page.entries; entry; entry = entry->next)
			listed += weight_of(entry->name);
	}
	expect(listed == present, "the names are %jx, not %jx", (uintmax_t)listed,
	       (uintmax_t)present);
	return page.status;
}

static struct operation {
	const char *name;
	uint32_t (*run)(void);
	mode_t wanted; /* what step.name should be for it to succeed; 0 for nothing */
	enum dialect since;
	bool only_in_version3;
	int successes;
	int failures;
} operations[] = {
	{ .name = "lookup", .run = look_up, .wanted = S_IFDIR },
	{ .name = "lookup", .run = look_up, .wanted = S_IFREG },
	{ .name = "create", .run = create, .only_in_version3 = true },
	{ .name = "mkdir", .run = make_directory },
	{ .name = "symlink", .run = make_symlink },
	{ .name = "link", .run = make_link },
	{ .name = "rename", .run = move, .wanted = S_IFDIR },
	{ .name = "rename", .run = move, .wanted = S_IFREG },
	{ .name = "remove", .run = remove_file, .wanted = S_IFREG },
	{ .name = "remove", .run = remove_file, .wanted = S_IFLNK },
	{ .name = "rmdir", .run = remove_directory, .wanted = S_IFDIR },
	{ .name = "write", .run = write_data },
	{ .name = "read", .run = read_data },
	{ .name = "truncate", .run = resize },
	{ .name = "chmod", .run = change_mode },
	{ .name = "chown", .run = change_owner },
	{ .name = "listing", .run = list },
	{ .name = "open", .run = open_and_use, .since = VERSION_4_0 },
	{ .name = "open", .run = open_and_use, .wanted = S_IFREG, .since = VERSION_4_0 },
	{ .name = "fallocate", .run = allocate_or_punch, .since = VERSION_4_2 },
	{ .name = "copy", .run = copy_range, .since = VERSION_4_2 },
	{ .name = "setxattr", .run = set_xattr, .since = VERSION_4_2 },
	{ .name = "getxattr", .run = get_xattr, .since = VERSION_4_2 },
	{ .name = "removexattr", .run = remove_xattr, .since = VERSION_4_2 },
};

static enum dialect dialect_of_seed(void)
{
	return dialects[step.seed / 2 % COUNT_OF(dialects)];
}

static bool is_in_dialect(const struct operation *operation)
{
	return operation->since <= dialect_of_seed() &&
	       !(operation->only_in_version3 && speaks_version4());
}

/* Usually returns a file of that type that still exists, and sometimes any other. */
static struct file *any_file(mode_t type)
{
	struct file *file = &one_of(known);

	while ((is_gone(file) || (twin_status(file).st_mode & S_IFMT) != type) && !one_in(16))
		file = &one_of(known);
	return file;
}

static void choose_directory_and_name(mode_t wanted)
{
	struct stat status;

	do {
		step.directory = any_file(S_IFDIR);
		step.name = one_of(names);
		if (fstatat(step.directory->twin, step.name, &status, AT_SYMLINK_NOFOLLOW) != 0)
			status.st_mode = 0;
	} while ((status.st_mode & S_IFMT) != wanted && !one_in(8));
}

static void take_step(void)
{
	struct operation *operation = &one_of(operations);

	while (!is_in_dialect(operation))
		operation = &one_of(operations);
	step.operation = operation->name;
	step.user = one_of(users);
	step.file = any_file(one_in(4) ? S_IFDIR : S_IFREG);
	step.other_file = any_file(S_IFREG);
	choose_directory_and_name(operation->wanted);
	step.other_directory = any_file(S_IFDIR);
	step.other_name = one_of(names);
	step.mode = one_of(modes);
	step.offset = chance_size(SIZE_MOST) - 1;
	step.count = chance_size(SIZE_MOST);
	step.data = noise + chance_below(SIZE_MOST);

	become(step.user, step.user);
	act_as(step.user);
	if (operation->run() == NFS3_OK)
		operation->successes++;
	else
		operation->failures++;
	act_as(0);

	struct result now = ask(nfs3_getattr(step.file->handle), unless_gone(step.file, NFS3_OK));

	if (now.status == NFS3_OK)
		expect_like_twin(now.attributes, step.file);
}

/* Each operation must have both succeeded and failed, or the test would prove little. */
static void expect_both_sides_tried(void)
{
	for (int i = 0; i < COUNT_OF(operations); i++)
		require(!is_in_dialect(&operations[i]) ||
				(operations[i].successes && operations[i].failures),
			"with seed %u, %s always had one outcome", step.seed, operations[i].name);
}

/* The loop index is the seed. With an odd one, the daemon has to keep a map of its handles. */
START_TEST(nfs_does_what_the_system_calls_do)
{
	char twin[PATH_MAX];

	step.seed = (unsigned)_i;
	chance_seed(step.seed);
	speak(dialect_of_seed());
	noise = keep_pattern(2 * (size_t)SIZE_MOST);
	must(setgroups(0, NULL));
	scratch_directory(twin);
	must(chmod(twin, 0777));
	must(chmod(server.directory, 0777));
	run_daemon(_i % 2 ? AS_LIMITED_ROOT : AS_ROOT);
	serve(WORDS("-o", "rw,no_root_squash,async"));
	if (_i % 2)
		ck_assert_ptr_nonnull(strstr(daemon_log(&server), "a map in the state directory"));
	for (struct file *file = known; file < known + KNOWN_MAX; file++)
		*file = (struct file){ root, open(twin, O_PATH) };

	for (step.number = 1; step.number <= STEPS; step.number++) {
		const void *mark = keep_mark();

		take_step();
		keep_release(mark);
		if (step.number == STEPS / 2)
			crash_and_restart();
	}
	expect(strcmp(local_snapshot(server.directory), local_snapshot(twin)) == 0,
	       "the trees differ:\n%.1500s\nis not\n%.1500s", local_snapshot(server.directory),
	       local_snapshot(twin));
	if (_i < SEEDS)
		expect_both_sides_tried();
}
END_TEST

/* $PROPERTY_SEEDS asks for a longer search. */
Suite *test_suite(void)
{
	const char *seeds = getenv("PROPERTY_SEEDS");
	TCase *tests;
	Suite *suite = wire_suite("properties", &tests);

	test_needs_privileges();
	tcase_add_loop_test(tests, nfs_does_what_the_system_calls_do, 0,
			    seeds ? (int)strtol(seeds, NULL, 10) : SEEDS);
	return suite;
}
