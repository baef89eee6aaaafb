/* Random operations through the back end, against the same system calls in "../outside". */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/fsal/fixture.h"

enum {
	STEPS = 1500,
	RESTART_EVERY = 500,
	DEPTH_MAX = 3,
};

/* A name in a directory that exists. */
struct spot {
	char directory[16];
	char name[2];
	char path[32];
	char twin[48];
};

static uint64_t seed;

static struct spot random_spot(void)
{
	struct spot spot = { .directory = "." };

	for (int depth = 1;; depth++) {
		spot.name[0] = (char)('a' + random_below(&seed, 4));
		snprintf(spot.path, sizeof(spot.path), "%s/%s", spot.directory, spot.name);
		snprintf(spot.twin, sizeof(spot.twin), "../outside/%s", spot.path);
		if (depth == DEPTH_MAX || !exists(spot.twin) ||
		    !S_ISDIR(status_of(spot.twin).st_mode) || random_below(&seed, 3) == 0)
			return spot;
		memcpy(spot.directory, spot.path, sizeof(spot.directory));
	}
}

static enum fsal_error outcome(long result)
{
	static const enum fsal_error errors[] = {
		[EEXIST] = FSAL_EXIST,       [EINVAL] = FSAL_INVAL,   [EISDIR] = FSAL_ISDIR,
		[ENOENT] = FSAL_NOENT,       [ENOTDIR] = FSAL_NOTDIR, [EPERM] = FSAL_PERM,
		[ENOTEMPTY] = FSAL_NOTEMPTY,
	};

	if (result >= 0)
		return FSAL_OK;
	ck_assert_msg((size_t)errno < COUNT_OF(errors) && errors[errno], "unforeseen: %m");
	return errors[errno];
}

static int write_to(const char *path, off_t offset, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return -1;
	locally(pwrite(fd, text, strlen(text), offset));
	return close(fd);
}

static void change_names(const struct spot *a, const struct spot *b)
{
	struct fsal_file *in_a = opened(a->directory);
	struct fsal_file *in_b = opened(b->directory);

	switch (random_below(&seed, 6)) {
	case 0:
		expect(outcome(mknod(a->twin, S_IFREG | 0640, 0)),
		       make(&superuser, in_a, a->name, FSAL_REGULAR, 0640));
		break;
	case 1:
		expect(outcome(mkdir(a->twin, 0750)),
		       make(&superuser, in_a, a->name, FSAL_DIRECTORY, 0750));
		break;
	case 2:
		expect(outcome(unlink(a->twin)), fsal_remove(&superuser, in_a, a->name, false));
		break;
	case 3:
		expect(outcome(rmdir(a->twin)), fsal_remove(&superuser, in_a, a->name, true));
		break;
	case 4:
		expect(outcome(rename(a->twin, b->twin)),
		       fsal_rename(&superuser, in_a, a->name, in_b, b->name));
		break;
	default:
		/* Behind the back end's back. */
		expect(outcome(rename(a->twin, b->twin)), outcome(rename(a->path, b->path)));
	}
}

static void change_file(const struct spot *a, const struct spot *b)
{
	struct fsal_file *file = opened(a->path);
	uint32_t number = random_below(&seed, 40);

	switch (random_below(&seed, 4)) {
	case 0:
		expect(outcome(write_to(a->twin, number, b->path)),
		       write_at(&superuser, file, number, b->path));
		break;
	case 1:
		expect(outcome(truncate(a->twin, number)), resize(&superuser, file, number));
		break;
	case 2:
		expect(outcome(chmod(a->twin, number)), change_mode(&superuser, file, number));
		break;
	default:
		expect(outcome(link(a->twin, b->twin)),
		       fsal_link(&superuser, file, opened(b->directory), b->name));
	}
}

/* Every id that was issued, to be held to its inode. */
static struct fsal_entry issued[STEPS];
static bool alive[STEPS];
static size_t issued_count;

static int compare_with_twin(const char *twin, const struct stat *status, int type, struct FTW *at)
{
	const char *path = twin + strlen("../outside");
	struct fsal_file *file = opened(path);

	(void)at;
	ck_assert_uint_eq(file->attr.mode, status->st_mode & ALLPERMS);
	ck_assert_uint_eq(file->attr.nlink, status->st_nlink);
	ck_assert_int_eq(file->attr.type, type == FTW_D ? FSAL_DIRECTORY : FSAL_REGULAR);
	if (type == FTW_F) {
		ck_assert_uint_eq(file->attr.size, status->st_size);
		succeeds(read_at(&superuser, file, 0));
		ck_assert_mem_eq(text_read, text_in(twin), status->st_size);
	}
	for (size_t i = 0; i < issued_count; i++)
		alive[i] |= fsal_same_id(&issued[i].id, &file->id);
	return 0;
}

/* Exactly those ids open whose files are still in the tree. */
static void compare_trees(void)
{
	bool opens[STEPS] = { false };

	for (size_t i = 0; i < issued_count; i++) {
		enum fsal_error error = try_open(issued[i].id);

		ck_assert(error == FSAL_OK || error == FSAL_STALE);
		opens[i] = !error;
		if (opens[i])
			ck_assert_uint_eq(opened_by(issued[i].id)->attr.fileid,
					  issued[i].attr.fileid);
	}
	memset(alive, 0, sizeof(alive));
	locally(nftw("../outside", compare_with_twin, 16, FTW_PHYS));
	ck_assert_mem_eq(opens, alive, sizeof(alive));
}

static void take_step(void)
{
	struct spot a = random_spot();
	struct spot b = random_spot();

	if (exists(a.twin) && random_below(&seed, 3) == 0)
		change_file(&a, &b);
	else
		change_names(&a, &b);
	ck_assert_int_eq(exists(a.path), exists(a.twin));
	ck_assert_int_eq(exists(b.path), exists(b.twin));
	if (exists(a.path) && random_below(&seed, 4) == 0) {
		succeeds(look_up(&superuser, opened(a.directory), a.name));
		issued[issued_count++] = found;
	}
}

START_TEST(random_operations_do_what_the_system_calls_do)
{
	seed = 1813;
	serve(_i);
	for (int step = 1; step <= STEPS; step++) {
		take_step();
		if (step % RESTART_EVERY == 0) {
			restart();
			compare_trees();
		}
	}
	ck_assert_ptr_nonnull(memchr(alive, true, issued_count));
	ck_assert_ptr_nonnull(memchr(alive, false, issued_count));
}
END_TEST

void add_random_tests(Suite *suite)
{
	add_for_both_kinds(fsal_case(suite, "random"),
			   random_operations_do_what_the_system_calls_do);
}
