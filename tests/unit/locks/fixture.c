#include "tests/unit/locks/fixture.h"

#include <stdio.h>

struct state *locks;
static struct state_dir state;

void start_locks(void (*grant)(void *context, const struct state_client_id *client,
			       struct lock_notice notice, uint64_t ticket))
{
	capture_log();
	serve(FSAL_ID_KERNEL);
	ck_assert(state_dir_open(&state, "../locks"));
	locks = state_new(&(struct state_config){ &state, backend, "boot", .grace_seconds = 1,
						  LOCK_HOLDERS_MAX,
						  .callbacks = { .grant = grant } });
	ck_assert(locks && state_start(locks));
}

static void stop_locks(void)
{
	state_stop(locks);
	state_free(locks);
	state_dir_close(&state);
	stop();
}

void target_open(struct target *target, const char *name)
{
	if (!exists(name))
		put(name, "", ALICE, 0666);

	struct fsal_id id = id_at(name);

	target->inode = fsal_inode_of(volume, &id);
	succeeds(fsal_find(&superuser, volume, &id, &target->file));
}

struct lock_request request_of(unsigned client, struct target *target, struct fsal_lock lock)
{
	struct lock_request request = { .monitored = true,
					.inode = target->inode,
					.export_path = served,
					.file = &target->file,
					.lock = lock };

	request.client.address.ip.s6_addr32[3] = client;
	snprintf(request.client.name, sizeof(request.client.name), "%u", client);
	return request;
}

struct fsal_lock random_lock(uint64_t *seed, uint32_t bytes)
{
	enum fsal_lock_type type = random_below(seed, FSAL_EXCLUSIVE + 1);
	uint32_t first = random_below(seed, bytes);
	uint32_t reach = random_below(seed, 4) ? 3 : bytes;
	uint32_t last = first + random_below(seed, reach);

	return (struct fsal_lock){ type, first, last < bytes - 1 ? last : FSAL_LAST_BYTE };
}

Suite *test_suite(void)
{
	need_kernel_handles();

	Suite *suite = suite_create("locks");
	TCase *tests = test_case(suite, "locks");

	tcase_add_checked_fixture(tests, NULL, stop_locks);
	add_range_tests(suite);
	add_request_tests(tests);
	add_storm_tests(tests);
	return suite;
}
