/* The map behind mapped ids is a hint: losing it costs a search, and no id. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "tests/unit/fsal/fixture.h"

enum {
	FILES = 200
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

	struct fsal_file *folder = opened("a/b");

	for (int i = 0; i < FILES; i++) {
		succeeds(make(&alice, folder, numbered("", i).text, FSAL_REGULAR, 0600));
		ids[i] = found.id;
	}
}

static void assert_files_open(const struct fsal_id ids[FILES], const char *folder)
{
	for (int i = 0; i < FILES; i++)
		ck_assert_uint_eq(opened_by(ids[i])->attr.fileid,
				  status_of(numbered(folder, i).text).st_ino);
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
	scribble(path, 8192);
}

static void (*const damages[])(const char *path) = {
	delete_map, empty_map, halve_map, garble_map, garble_second_half, garble_all_but_the_head,
};

START_TEST(a_damaged_map_costs_no_id)
{
	struct fsal_id ids[FILES];
	glob_t maps;

	serve(FSAL_ID_MAPPED);
	make_files(ids);
	stop();
	ck_assert_int_eq(glob("../state/map-*", 0, NULL, &maps), 0);
	for (size_t i = 0; i < maps.gl_pathc; i++)
		damages[_i](maps.gl_pathv[i]);
	globfree(&maps);
	restart();
	assert_files_open(ids, "a/b/");
	succeeds(make(&alice, opened("a"), "new", FSAL_REGULAR, 0600));
	restart();
	assert_leads_to(found.id, "a/new");
}
END_TEST

START_TEST(ids_outlive_a_kill)
{
	struct fsal_id *ids = mmap(NULL, FILES * sizeof(*ids), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status;

	ck_assert_ptr_ne(ids, MAP_FAILED);
	lay_out_folders();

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
	return fsal_posix_stats(backend).mapped_files;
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

void add_map_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "map");

	add_for_each(tests, a_damaged_map_costs_no_id, damages);
	tcase_add_test(tests, ids_outlive_a_kill);
	tcase_add_test(tests, the_map_shrinks_as_callers_remove_files);
	tcase_add_test(tests, the_map_shrinks_after_local_removals);
}
