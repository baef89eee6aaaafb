/* Threads that wait, cancel, refuse and restart at once, and never hold what conflicts. */
#include <pthread.h>
#include <stdatomic.h>

#include "tests/unit/locks/fixture.h"

enum {
	THREADS = 6,
	FILES = 2,
	BYTES = 6,
	ROUNDS = 400,
	WRITER = 1000, /* what one adds to a byte, where a reader adds 1 */
};

static struct player {
	pthread_t thread;
	unsigned number;
	uint64_t seed;
	struct target targets[FILES];
	_Atomic uint64_t ticket; /* of a grant that it has not answered, or 0 */
} players[THREADS];

static atomic_int users[FILES][BYTES];
static atomic_uint faults, callbacks, playing;

static void on_grant(void *context, const struct state_client_id *client, struct lock_notice notice,
		     uint64_t ticket)
{
	(void)context;
	(void)client;
	players[*(const unsigned *)notice.data].ticket = ticket;
	callbacks++;
}

static void use(atomic_int *bytes, struct fsal_lock lock)
{
	int weight = lock.type == FSAL_EXCLUSIVE ? WRITER : 1;

	for (uint64_t byte = lock.first; byte <= lock.last && byte < BYTES; byte++)
		faults += atomic_fetch_add(&bytes[byte], weight) >= (weight == WRITER ? 1 : WRITER);
	usleep(1);
	for (uint64_t byte = lock.first; byte <= lock.last && byte < BYTES; byte++)
		bytes[byte] -= weight;
}

/* Whether it ends up with the lock. */
static bool wait_or_give_up(struct player *player, const struct lock_request *request)
{
	static const enum lock_answer answers[] = { LOCK_ACCEPTED, LOCK_ACCEPTED, LOCK_REFUSED,
						    LOCK_UNDELIVERED };
	uint32_t choice = random_below(&player->seed, COUNT_OF(answers) + 1);

	if (choice == COUNT_OF(answers)) {
		faults += locks_cancel(locks, request) != LOCK_GRANTED;
		return false;
	}
	while (!player->ticket)
		usleep(1);
	locks_grant_answered(locks, player->ticket, NULL, answers[choice]);
	return answers[choice] == LOCK_ACCEPTED;
}

static void play_round(struct player *player)
{
	uint32_t file = random_below(&player->seed, FILES);
	struct lock_request request = request_of(player->number, &player->targets[file],
						 random_lock(&player->seed, BYTES));
	struct lock_notice notice = { &player->number, sizeof(player->number) };

	if (!request.lock.type)
		request.lock.type = FSAL_EXCLUSIVE;
	player->ticket = 0;

	enum lock_status status = locks_lock(locks, &request, &notice);

	faults += status != LOCK_GRANTED && status != LOCK_BLOCKED;
	if (status != LOCK_GRANTED &&
	    !(status == LOCK_BLOCKED && wait_or_give_up(player, &request)))
		return;
	use(users[file], request.lock);
	if (random_below(&player->seed, 20))
		faults += locks_unlock(locks, &request) != LOCK_GRANTED;
	else
		faults +=
			locks_release(locks, &request.client.address, request.client.name, 0) != 1;
}

static void *play(void *player)
{
	for (int round = 0; round < ROUNDS; round++)
		play_round(player);
	playing--;
	return NULL;
}

static void check_listed(void *context, const struct lock_listed *listed)
{
	(void)context;
	faults += listed->lock.first >= BYTES || listed->path[0] != '/' || !listed->name[0];
}

START_TEST(no_two_threads_hold_conflicting_locks)
{
	start_locks(on_grant);
	playing = THREADS;
	for (unsigned i = 0; i < THREADS; i++) {
		players[i].seed = players[i].number = i;
		target_open(&players[i].targets[0], "one");
		target_open(&players[i].targets[1], "other");
	}
	for (int i = 0; i < THREADS; i++)
		ck_assert_int_eq(pthread_create(&players[i].thread, NULL, play, &players[i]), 0);
	for (; playing; usleep(1000))
		locks_each(locks, check_listed, NULL);
	for (int i = 0; i < THREADS; i++) {
		pthread_join(players[i].thread, NULL);
		for (int file = 0; file < FILES; file++)
			fsal_release(&players[i].targets[file].file);
	}

	struct locks_stats left = locks_stats(locks);

	ck_assert_uint_eq(faults, 0);
	ck_assert_uint_gt(callbacks, 0);
	ck_assert_uint_eq(left.holders + left.ranges + left.waiters, 0);
}
END_TEST

void add_storm_tests(TCase *tests)
{
	tcase_add_test(tests, no_two_threads_hold_conflicting_locks);
}
