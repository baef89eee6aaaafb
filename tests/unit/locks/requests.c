/* Clients' requests, against the same ones made with fcntl() on a twin of the file. */
#include <fcntl.h>
#include <stdlib.h>

#include "tests/unit/locks/fixture.h"

enum {
	CLIENTS = 3,
	LOCAL = CLIENTS, /* a program that locks both files itself */
	BYTES = 24,
	STEPS = 5000,
};

static struct target target;

/* Whether nothing was in the way. */
static bool by_fcntl(int descriptor, int command, struct fsal_lock lock)
{
	static const short types[] = { F_UNLCK, F_RDLCK, F_WRLCK };
	struct flock range = { types[lock.type], .l_start = (off_t)lock.first };

	if (lock.last != FSAL_LAST_BYTE)
		range.l_len = (off_t)(lock.last + 1 - lock.first);
	return fcntl(descriptor, command, &range) == 0 &&
	       (command == F_OFD_SETLK || range.l_type == F_UNLCK);
}

static bool by_request(unsigned client, int command, struct fsal_lock lock)
{
	struct lock_request request = request_of(client, &target, lock);
	struct lock_conflict conflict;
	enum lock_status status = command == F_OFD_GETLK ? locks_test(locks, &request, &conflict)
				  : lock.type            ? locks_lock(locks, &request, NULL)
							 : locks_unlock(locks, &request);

	if (status != LOCK_GRANTED && status != LOCK_DENIED)
		ck_abort_msg("a request ended with %d", status);
	return status == LOCK_GRANTED;
}

START_TEST(requests_end_as_fcntl_would)
{
	int twins[LOCAL + 1];
	int local;
	uint64_t seed = _i;
	int granted = 0;

	start_locks(NULL);
	target_open(&target, "file");
	locally(local = open("file", O_RDWR | O_CLOEXEC));
	for (int i = 0; i <= LOCAL; i++)
		locally(twins[i] = open("twin", O_RDWR | O_CREAT | O_CLOEXEC, 0600));

	for (int step = 0; step < STEPS; step++) {
		struct fsal_lock lock = random_lock(&seed, BYTES);
		unsigned who = random_below(&seed, LOCAL + 1);
		int command = lock.type && random_below(&seed, 2) ? F_OFD_GETLK : F_OFD_SETLK;
		bool is_free = who == LOCAL ? by_fcntl(local, command, lock)
					    : by_request(who, command, lock);

		if (is_free != by_fcntl(twins[who], command, lock))
			ck_abort_msg("step %d ends otherwise on the twin", step);
		granted += lock.type && is_free;
	}
	ck_assert(granted > STEPS / 10 && granted < STEPS / 2);
	fsal_release(&target.file);
}
END_TEST

static enum lock_status take_byte(unsigned client, uint64_t byte)
{
	struct lock_request request =
		request_of(client, &target, (struct fsal_lock){ FSAL_SHARED, byte, byte });

	return locks_lock(locks, &request, NULL);
}

static void take_ranges(unsigned client, int count)
{
	enum {
		PER_FILE = 256
	};

	for (int i = 0; i < count / PER_FILE; i++) {
		char *name = must_format("%u.%d", client, i);

		fsal_release(&target.file);
		target_open(&target, name);
		free(name);
		for (uint64_t range = 0; range < PER_FILE; range++)
			if (take_byte(client, 2 * range) != LOCK_GRANTED)
				ck_abort_msg("refused at %u ranges", locks_stats(locks).ranges);
	}
}

START_TEST(ranges_have_a_limit_in_all_and_for_an_address)
{
	start_locks(NULL);
	take_ranges(0, LOCK_RANGES_MAX / 4 * 3);
	expect(LOCK_NO_ROOM, take_byte(0, 1000));
	assert_contains(logged(), "limit of 49152 ranges at one address");

	/* It joins two. */
	expect(LOCK_GRANTED, take_byte(0, 1));
	expect(LOCK_GRANTED, take_byte(0, 1000));

	take_ranges(1, LOCK_RANGES_MAX / 4);
	expect(LOCK_NO_ROOM, take_byte(2, 0));
	assert_contains(logged(), "limit of 65536 ranges");
	ck_assert_uint_eq(locks_stats(locks).refused_at_limit, 2);
	expect(LOCK_GRANTED, take_byte(1, 1));
	expect(LOCK_GRANTED, take_byte(2, 0));
	fsal_release(&target.file);
}
END_TEST

void add_request_tests(TCase *tests)
{
	tcase_add_loop_test(tests, requests_end_as_fcntl_would, 1, 3);
	tcase_add_test(tests, ranges_have_a_limit_in_all_and_for_an_address);
}
