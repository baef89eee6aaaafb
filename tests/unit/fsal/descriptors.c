/* What is kept open between calls, and what that lets a call answer without waiting. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "tests/support/fsal/fixture.h"

enum {
	FILES = 400
};

static struct fsal_id ids[FILES];

static void serve_many_files(int kind)
{
	char name[16];

	serve(kind);
	for (int i = 0; i < FILES; i++) {
		snprintf(name, sizeof(name), "%d", i);
		write_text(name, name);
		ids[i] = id_at(name);
	}
}

static void read_all_files(void)
{
	char name[16];

	for (int i = 0; i < FILES; i++) {
		snprintf(name, sizeof(name), "%d", i);
		succeeds(read_at(&bob, opened_by(ids[i]), 0));
		ck_assert_str_eq(text_read, name);
		close_opened();
		ck_assert_uint_le(fsal_stats(backend).descriptors, DESCRIPTOR_LIMIT);
	}
}

static unsigned open_descriptors(void)
{
	unsigned count = 0;

	for (int fd = 0; fd < FILES; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

START_TEST(the_cache_keeps_to_its_limit)
{
	serve_many_files(_i);
	read_all_files();
	ck_assert_uint_gt(fsal_stats(backend).lock.acquisitions, FILES);
}
END_TEST

START_TEST(the_cache_gives_way_when_the_process_runs_out)
{
	struct rlimit usual;

	serve_many_files(_i);
	restart();
	locally(getrlimit(RLIMIT_NOFILE, &usual));

	struct rlimit tight = { open_descriptors() + DESCRIPTOR_LIMIT / 2, usual.rlim_max };

	locally(setrlimit(RLIMIT_NOFILE, &tight));
	read_all_files();
	locally(setrlimit(RLIMIT_NOFILE, &usual));
}
END_TEST

START_TEST(freeing_the_back_end_closes_everything)
{
	unsigned before = open_descriptors();

	serve_many_files(_i);
	read_all_files();
	stop();
	ck_assert_uint_eq(open_descriptors(), before);
}
END_TEST

static enum fsal_error read_in_a_hurry(struct fsal_context who, struct fsal_id id)
{
	struct fsal_file file;

	who.nowait = true;

	enum fsal_error error = fsal_find(&who, volume, &id, &file);

	if (!error)
		error = read_at(&who, &file, 0);
	fsal_release(&file);
	return error;
}

/* What a worker's call leaves behind expires, so the pair may have to be repeated. */
static bool nowait_read_agrees_with_blocking_one(const struct fsal_context *who, struct fsal_id id)
{
	enum fsal_error blocking = read_at(who, opened_by(id), 0);
	enum fsal_error error = read_in_a_hurry(*who, id);

	ck_assert(error == blocking || error == FSAL_WOULD_BLOCK);
	return error == blocking;
}

START_TEST(a_nowait_read_is_answered_once_the_file_is_warm)
{
	/* With this atime, reading has none to write. */
	struct timespec times[] = { { time(NULL) + 3600, 0 }, { 0, UTIME_OMIT } };

	serve(_i);
	put("file", "text", STAFF, 0640);
	locally(utimensat(AT_FDCWD, "file", times, 0));

	struct fsal_id id = id_at("file");

	restart();
	expect(FSAL_WOULD_BLOCK, read_in_a_hurry(superuser, id));
	ck_assert_uint_eq(fsal_stats(backend).descriptors, 0);
	succeeds(try_open(id));
	expect(FSAL_WOULD_BLOCK, read_in_a_hurry(bob_in_staff, id));

	wait_until(nowait_read_agrees_with_blocking_one(&bob_in_staff, id));
	ck_assert_str_eq(text_read, "text");
	wait_until(nowait_read_agrees_with_blocking_one(&bob, id));
	ck_assert_str_eq(text_read, "");

	locally(unlink("file"));
	ck_assert_int_ne(read_in_a_hurry(superuser, id), FSAL_OK);
}
END_TEST

START_TEST(a_nowait_lookup_is_answered_once_the_name_is_warm)
{
	serve(_i);
	put("file", "", 0, 0644);

	struct fsal_file *top = opened("");

	expect(FSAL_WOULD_BLOCK, look_up(&without_waiting, top, "never seen"));
	wait_until(look_up(&superuser, top, "file") == FSAL_OK &&
		   look_up(&without_waiting, top, "file") == FSAL_OK);
	assert_leads_to(found.id, "file");
}
END_TEST

void add_descriptor_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "descriptors");

	add_for_both_kinds(tests, the_cache_keeps_to_its_limit);
	add_for_both_kinds(tests, the_cache_gives_way_when_the_process_runs_out);
	add_for_both_kinds(tests, freeing_the_back_end_closes_everything);
	add_for_both_kinds(tests, a_nowait_read_is_answered_once_the_file_is_warm);
	add_for_both_kinds(tests, a_nowait_lookup_is_answered_once_the_name_is_warm);
}
