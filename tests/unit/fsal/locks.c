/* Byte-range locks. */
#include <fcntl.h>

#include "tests/support/fsal/fixture.h"

#define RANGE(type, first, last) (&(struct fsal_lock){ FSAL_##type, first, last })

static struct fsal_open_file *locker_for(const char *path, enum fsal_lock_type strongest)
{
	struct fsal_open_file *locker = NULL;

	succeeds(fsal_open_private(opened(path),
				   FSAL_READING | (strongest == FSAL_EXCLUSIVE ? FSAL_WRITING : 0),
				   &locker));
	return locker;
}

static void expect_conflict(struct fsal_open_file *asker, struct fsal_lock *lock,
			    const struct fsal_lock *expected, int32_t expected_process)
{
	int32_t process = -1;

	succeeds(fsal_find_conflict(asker, lock, &process));
	ck_assert_int_eq(lock->type, expected->type);
	ck_assert(lock->first == expected->first && lock->last == expected->last);
	ck_assert_int_eq(process, expected_process);
}

START_TEST(locks_conflict_with_each_other_and_with_local_programs)
{
	struct flock range = { F_WRLCK, .l_start = 5, .l_len = 2 };
	int local;

	serve(_i);
	put("file", "", ALICE, 0);

	struct fsal_open_file *writer = locker_for("file", FSAL_EXCLUSIVE);
	struct fsal_open_file *reader = locker_for("file", FSAL_SHARED);

	locally(local = open("file", O_RDWR | O_CLOEXEC));
	locally(fcntl(local, F_SETLK, &range));
	expect(FSAL_EXIST, fsal_lock(reader, RANGE(SHARED, 6, 6)));
	expect_conflict(reader, RANGE(EXCLUSIVE, 0, 5), RANGE(EXCLUSIVE, 5, 6), getpid());
	succeeds(fsal_lock(writer, RANGE(EXCLUSIVE, 7, FSAL_LAST_BYTE)));

	/* Neither closing the file nor removing it frees them. */
	close_opened();
	locally(unlink("file"));
	expect_conflict(reader, RANGE(SHARED, FSAL_LAST_BYTE, FSAL_LAST_BYTE),
			RANGE(EXCLUSIVE, 7, FSAL_LAST_BYTE), 0);
	range.l_len = 3;
	ck_assert_int_eq(fcntl(local, F_SETLK, &range), -1);
	succeeds(fsal_lock(writer, RANGE(UNLOCKED, 7, 7)));
	succeeds(fsal_lock(reader, RANGE(SHARED, 7, 7)));
	fsal_close(writer);
	succeeds(fsal_lock(reader, RANGE(SHARED, 7, FSAL_LAST_BYTE)));
	fsal_close(reader);
	locally(fcntl(local, F_SETLK, &range));
}
END_TEST

START_TEST(a_lock_takes_a_right_to_a_regular_file)
{
	struct fsal_open_file *locker;

	serve(_i);
	put("closed", "", ALICE, 0);
	put("readable", "", ALICE, 0004);
	put("writable", "", ALICE, 0002);
	succeeds(fsal_may_open(&alice, opened("closed"), FSAL_WRITING));
	expect(FSAL_ACCES, fsal_may_open(&bob, opened("closed"), FSAL_READING));
	succeeds(fsal_may_open(&bob, opened("readable"), FSAL_READING));
	expect(FSAL_ACCES, fsal_may_open(&bob, opened("readable"), FSAL_WRITING));
	expect(FSAL_ACCES, fsal_may_open(&bob, opened("writable"), FSAL_READING));
	succeeds(fsal_may_open(&bob, opened("writable"), FSAL_WRITING));
	expect(FSAL_ISDIR, fsal_may_open(&superuser, opened(""), FSAL_READING));
	locally(mkfifo("fifo", 0666));
	expect(FSAL_INVAL, fsal_open_private(opened("fifo"), FSAL_READING, &locker));
}
END_TEST

void add_locker_tests(Suite *suite)
{
	TCase *tests = fsal_case(suite, "locks");

	add_for_both_kinds(tests, locks_conflict_with_each_other_and_with_local_programs);
	add_for_both_kinds(tests, a_lock_takes_a_right_to_a_regular_file);
}
