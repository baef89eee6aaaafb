/* The map behind mapped ids is a hint: losing it costs a search, and no id. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tests/support/fsal/fixture.h"

enum {
	FILES = 200,
	PAGE = 4096,
	HEAD_BYTES = 160, /* of a page: its header, and what LMDB says of the file */
	DAMAGE_SEEDS = 2,
	SMALL_DAMAGES = 40,
	FIRST_PRUNING = 4096,
};

struct numbered {
	char text[32];
};

static struct numbered numbered(const char *prefix, int number)
{
	struct numbered name;

	snprintf(name.text, sizeof(name.text), "%s%d", prefix, number);
	return name;
}

static void make_files(struct fsal_id ids[FILES])
{
	succeeds(make(&alice, opened(""), "a", FSAL_DIRECTORY, 0700));
	succeeds(make(&alice, opened("a"), "b", FSAL_DIRECTORY, 0700));

	struct fsal_file *directory = opened("a/b");

	for (int i = 0; i < FILES; i++) {
		succeeds(make(&alice, directory, numbered("", i).text, FSAL_REGULAR, 0600));
		ids[i] = found.id;
	}
}

static void assert_files_open(const struct fsal_id ids[FILES], const char *directory)
{
	for (int i = 0; i < FILES; i++)
		ck_assert_uint_eq(opened_by(ids[i])->attr.fileid,
				  status_of(numbered(directory, i).text).st_ino);
}

static void scribble(const char *path, off_t from)
{
	size_t size = (size_t)status_of(path).st_size;
	uint8_t *garbage = must_malloc(size + 1);
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	uint64_t seed = 5;

	for (size_t i = 0; i < size; i++)
		garbage[i] = (uint8_t)random_below(&seed, 256);
	if ((size_t)from < size)
		locally(pwrite(fd, garbage, size - (size_t)from, from));
	close(fd);
	free(garbage);
}

static void delete_map(const char *path)
{
	locally(unlink(path));
}

static void empty_map(const char *path)
{
	locally(truncate(path, 0));
}

static void halve_map(const char *path)
{
	locally(truncate(path, status_of(path).st_size / 2));
}

static void garble_map(const char *path)
{
	scribble(path, 0);
}

static void garble_second_half(const char *path)
{
	scribble(path, status_of(path).st_size / 2);
}

static void garble_all_but_the_head(const char *path)
{
	scribble(path, 2 * (off_t)PAGE);
}

static void (*const damages[])(const char *path) = {
	delete_map, empty_map, halve_map, garble_map, garble_second_half, garble_all_but_the_head,
};

static void restart_after(void (*damage)(const char *path))
{
	glob_t maps;

	stop();
	ck_assert_int_eq(glob("../state/map-*", 0, NULL, &maps), 0);
	for (size_t i = 0; i < maps.gl_pathc; i++)
		damage(maps.gl_pathv[i]);
	globfree(&maps);
	restart();
}

START_TEST(a_damaged_map_costs_no_id)
{
	struct fsal_id ids[FILES];

	serve(FSAL_ID_MAPPED);
	make_files(ids);
	restart_after(damages[_i]);
	assert_files_open(ids, "a/b/");
	succeeds(make(&alice, opened("a"), "new", FSAL_REGULAR, 0600));
	restart();
	assert_leads_to(found.id, "a/new");
}
END_TEST

static uint64_t damage_seed;

/* Mostly where a page describes itself. */
static void alter_one_byte(const char *path)
{
	uint32_t page = random_below(&damage_seed, (uint32_t)status_of(path).st_size / PAGE);
	uint32_t reach = (uint32_t[]){ 16, HEAD_BYTES, PAGE }[random_below(&damage_seed, 3)];
	off_t offset = (off_t)page * PAGE + random_below(&damage_seed, reach);
	uint8_t byte = random_below(&damage_seed, 4) ? (uint8_t)random_below(&damage_seed, 256) : 0;
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	locally(pwrite(fd, &byte, 1, offset));
	close(fd);
}

START_TEST(one_wrong_byte_in_the_map_costs_no_id)
{
	struct fsal_id ids[FILES];

	damage_seed = (uint64_t)_i;
	serve(FSAL_ID_MAPPED);
	make_files(ids);
	for (int round = 0; round < SMALL_DAMAGES; round++) {
		restart_after(alter_one_byte);
		/* Every page is written again. */
		for (int i = 0; i < FILES; i += 10) {
			struct numbered name = numbered(round % 2 ? "renamed" : "", i);
			struct numbered next = numbered(round % 2 ? "" : "renamed", i);

			succeeds(try_open(ids[i]));
			succeeds(fsal_rename(&alice, opened("a/b"), name.text, opened("a/b"),
					     next.text));
		}
	}
	restart();
	assert_files_open(ids, "a/b/");
}
END_TEST

START_TEST(ids_outlive_a_kill)
{
	struct fsal_id *ids = mmap(NULL, FILES * sizeof(*ids), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status;

	ck_assert_ptr_ne(ids, MAP_FAILED);
	lay_out_directories();

	pid_t child = check_fork();

	if (child == 0) {
		start(FSAL_ID_MAPPED, "../state");
		make_files(ids);
		succeeds(fsal_rename(&alice, opened("a"), "b", opened(""), "moved"));
		raise(SIGKILL);
	}
	locally(waitpid(child, &status, 0));
	ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	start(FSAL_ID_MAPPED, "../state");
	assert_files_open(ids, "moved/");
}
END_TEST

static uint64_t mapped_files(void)
{
	return fsal_stats(backend).mapped_files;
}

START_TEST(the_map_shrinks_as_callers_remove_files)
{
	struct fsal_id ids[FILES];

	serve(FSAL_ID_MAPPED);
	make_files(ids);
	wait_until(mapped_files() >= FILES);
	for (int i = 0; i < FILES; i++)
		succeeds(fsal_remove(&alice, opened("a/b"), numbered("", i).text, false));
	wait_until(mapped_files() <= 3);
}
END_TEST

START_TEST(the_map_shrinks_after_local_removals)
{
	struct fsal_id ids[FILES];

	serve(FSAL_ID_MAPPED);
	make_files(ids);
	wait_until(mapped_files() >= FILES);
	for (int i = 0; i < FILES; i++)
		locally(unlink(numbered("a/b/", i).text));
	for (int i = 0; i < FILES; i++)
		expect(FSAL_STALE, try_open(ids[i]));
	wait_until(mapped_files() <= 3);
}
END_TEST

START_TEST(the_map_is_pruned_when_it_has_grown)
{
	serve(FSAL_ID_MAPPED);
	put_directory("a", 0, 0777);

	struct fsal_file *directory = opened("a");

	for (int i = 0; i < FIRST_PRUNING - FILES; i++)
		succeeds(make(&alice, directory, numbered("", i).text, FSAL_REGULAR, 0600));
	/* Not removed, so that no other file gets their inode numbers. */
	locally(rename("a", "../outside/a"));

	struct fsal_id ids[FILES];

	make_files(ids);
	wait_until(mapped_files() == FILES + 2);
	assert_files_open(ids, "a/b/");
}
END_TEST

static atomic_bool stop_moving;

static void *keep_moving(void *directories)
{
	struct fsal_file *a = ((struct fsal_file **)directories)[0];
	struct fsal_file *root = ((struct fsal_file **)directories)[1];

	while (!stop_moving) {
		succeeds(fsal_rename(&superuser, a, "b", root, "moved"));
		succeeds(fsal_rename(&superuser, root, "moved", a, "b"));
	}
	return NULL;
}

START_TEST(ids_open_while_a_caller_moves_their_directory)
{
	struct fsal_id ids[FILES];
	pthread_t mover;

	serve(FSAL_ID_MAPPED);
	make_files(ids);
	/* Each of these costs a search. */
	for (int i = 0; i < FILES; i += 10)
		locally(unlink(numbered("a/b/", i).text));

	struct fsal_file *directories[] = { opened("a"), opened("") };

	ck_assert_int_eq(pthread_create(&mover, NULL, keep_moving, directories), 0);
	for (int i = 0; i < FILES; i++)
		expect(i % 10 ? FSAL_OK : FSAL_STALE, try_open(ids[i]));
	stop_moving = true;
	pthread_join(mover, NULL);
}
END_TEST

void add_map_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "map");

	add_for_each(tests, a_damaged_map_costs_no_id, damages);
	tcase_add_loop_test(tests, one_wrong_byte_in_the_map_costs_no_id, 0, DAMAGE_SEEDS);
	tcase_add_test(tests, ids_outlive_a_kill);
	tcase_add_test(tests, ids_open_while_a_caller_moves_their_directory);
	tcase_add_test(tests, the_map_shrinks_as_callers_remove_files);
	tcase_add_test(tests, the_map_shrinks_after_local_removals);
	tcase_add_test(tests, the_map_is_pruned_when_it_has_grown);
}
