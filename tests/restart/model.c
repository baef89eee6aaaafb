/* Random opens, closes, locks and unlocks with restarts between them, compared with a model. */
#include <string.h>
#include <unistd.h>

#include "tests/restart/suite.h"
#include "tests/support/wire/chance.h"

enum {
	SEEDS = 3,
	STEPS = 1000,
	STEPS_PER_RESTART = 100,
	CALLS_PER_KILL = 40,
	KILL_WITHIN_US = 256,
	FILES = 3,
	ACTORS = MINORS + 2, /* the last two speak NLM */
};

/* What one actor has of one file. */
struct held {
	uint32_t access; /* 0 while it is not open */
	uint32_t deny;
	char bytes[VIEW_SIZE]; /* 0, 'r' or 'w' */
	struct locker *locker;
};

static struct client4 *clients[ACTORS];
static struct machine *machines[ACTORS];
static struct handle handles[FILES];
static struct held model[FILES][ACTORS];
static int step;

static const char *name_of(int target)
{
	return keep_text("%d", target);
}

static void expect_same(const char *what, uint32_t status, uint32_t expected)
{
	require(status == expected, "step %d: %s gave %u instead of %u", step, what, status,
		expected);
}

/* Now and then, the daemon is killed while it has the call that is about to be made. */
static void maybe_cut_off(const struct client *connection, struct call call)
{
	if (!one_in(CALLS_PER_KILL))
		return;
	rpc_send(connection, call);
	usleep(chance_size(KILL_WITHIN_US));
	restart(BY_KILL);
}

static void maybe_cut_off4(const struct client4 *self, struct ops ops)
{
	struct client4 copy = *self; /* so that the retry has the same seqid */

	maybe_cut_off(&self->rpc, nfs4_call(&copy, ops));
}

static void maybe_cut_off_on(const struct open_file *open, struct op op)
{
	maybe_cut_off4(open->client, OPS(op_putfh(open->handle), op));
}

static bool share_conflicts(int target, uint32_t access, uint32_t deny)
{
	for (const struct held *other = model[target]; other < model[target] + ACTORS; other++)
		if ((other->deny & access) || (other->access & deny))
			return true;
	return false;
}

static bool lock_conflicts(int target, int actor, struct range range)
{
	for (int other = 0; other < ACTORS; other++) {
		const char *bytes = model[target][other].bytes + range.offset;

		if (other != actor && (memchr(bytes, 'w', range.length) ||
				       (!range.shared && memchr(bytes, 'r', range.length))))
			return true;
	}
	return false;
}

static void open_file(int target, int actor)
{
	struct opening opening = { .name = name_of(target),
				   .access = one_in(3) ? READING : READING | WRITING,
				   .deny = one_in(5) ? DENY_WRITE : 0 };
	bool conflicts = share_conflicts(target, opening.access, opening.deny);

	maybe_cut_off4(clients[actor],
		       OPS(op_putfh(root), op_open(&clients[actor]->owner, opening), op_getfh()));

	struct open_file open = nfs4_try_open(clients[actor], root, opening);

	expect_same("OPEN", open.status, conflicts ? NFS4ERR_SHARE_DENIED : NFS4_OK);
	if (!conflicts)
		model[target][actor] = (struct held){
			opening.access,
			opening.deny,
			.locker = new_locker(open, keep_text("locker of step %d", step)),
		};
}

static void close_file(struct held *held)
{
	const struct open_file *open = &held->locker->open;

	maybe_cut_off_on(open, op_close(open->owner, open->stateid));
	nfs4_close(open);
	*held = (struct held){ 0 };
}

static uint32_t ask_nlm(int target, int actor, uint32_t procedure, struct range range)
{
	struct lock lock = { range.offset, range.length, .shared = range.shared };
	struct call call = nlm_call(machines[actor], procedure, handles[target], lock);

	maybe_cut_off(&machines[actor]->client, call);
	return nlm_ask(machines[actor], call).status;
}

static uint32_t ask_for_lock(struct locker *locker, struct range range)
{
	const struct open_file *open = &locker->open;

	maybe_cut_off_on(open, locker->has_stateid ? op_lock(locker->owner, locker->stateid, range)
						   : op_first_lock(open->owner, open->stateid,
								   locker->owner, range));
	return try_lock(locker, range).status;
}

static void ask_to_unlock(struct locker *locker, struct range range)
{
	maybe_cut_off_on(&locker->open, op_locku(locker->owner, locker->stateid, range));
	unlock(locker, range);
}

static void lock_range(int target, int actor, struct range range)
{
	struct held *held = &model[target][actor];

	range.shared = one_in(2) || held->access == READING;

	bool conflicts = lock_conflicts(target, actor, range);

	if (machines[actor])
		expect_same("NLM's LOCK", ask_nlm(target, actor, NLM4_LOCK, range),
			    conflicts ? NLM4_DENIED : NLM4_GRANTED);
	else
		expect_same("LOCK", ask_for_lock(held->locker, range),
			    conflicts ? NFS4ERR_DENIED : NFS4_OK);
	if (!conflicts)
		memset(held->bytes + range.offset, range.shared ? 'r' : 'w', range.length);
}

static void unlock_range(int target, int actor, struct range range)
{
	struct held *held = &model[target][actor];

	if (machines[actor])
		expect_same("UNLOCK", ask_nlm(target, actor, NLM4_UNLOCK, range), NLM4_GRANTED);
	else if (held->locker->has_stateid)
		ask_to_unlock(held->locker, range);
	memset(held->bytes + range.offset, 0, range.length);
}

static void act(int target, int actor)
{
	struct held *held = &model[target][actor];
	struct range range = { .offset = chance_below(VIEW_SIZE) };

	range.length = 1 + chance_below(VIEW_SIZE - (unsigned)range.offset);
	if (clients[actor] && !held->access)
		open_file(target, actor);
	else if (clients[actor] && one_in(8))
		close_file(held);
	else if (one_in(2))
		lock_range(target, actor, range);
	else
		unlock_range(target, actor, range);
}

static void compare_with_kernel(int target)
{
	const char *view = local_view(name_of(target));
	char *expected = keep_repeated('.', VIEW_SIZE);

	for (int actor = 0; actor < ACTORS; actor++)
		for (int i = 0; i < VIEW_SIZE; i++)
			if (model[target][actor].bytes[i])
				expected[i] = model[target][actor].bytes[i];
	require(strcmp(view, expected) == 0, "step %d: file %d has the locks %s instead of %s",
		step, target, view, expected);
}

static void compare_all(void)
{
	int open_count = 0;

	for (int target = 0; target < FILES; target++) {
		compare_with_kernel(target);
		for (int actor = 0; actor < ACTORS; actor++)
			open_count += model[target][actor].access != 0;
	}
	ck_assert_int_eq(nfs4_statistic("resources.opens.used"), open_count);
	ck_assert_int_eq(recovery("lost_locks"), 0);
}

static void set_up(void)
{
	serve_with(LONG_TIMES);
	for (int target = 0; target < FILES; target++)
		handles[target] = new_file(name_of(target), "", 0666);
	for (int actor = 0; actor < ACTORS; actor++) {
		const char *address = keep_text("127.0.1.%d", actor + 1);

		if (actor < MINORS)
			clients[actor] = member(address, (uint32_t)actor);
		else
			machines[actor] = host(address, address);
	}
}

START_TEST(restarts_change_no_answer_and_no_lock)
{
	set_up();
	chance_seed((unsigned)_i);
	for (step = 0; step < STEPS; step++) {
		int target = (int)chance_below(FILES);

		act(target, (int)chance_below(ACTORS));
		compare_with_kernel(target);
		if (one_in(STEPS_PER_RESTART)) {
			restart((enum way)chance_below(SINGLE_WAYS));
			compare_all();
		}
	}
	compare_all();
	for (int actor = MINORS; actor < ACTORS; actor++)
		ck_assert(!machine_is_called(machines[actor]));
}
END_TEST

void add_model_tests(TCase *tests)
{
	tcase_add_loop_test(tests, restarts_change_no_answer_and_no_lock, 1, SEEDS + 1);
}
