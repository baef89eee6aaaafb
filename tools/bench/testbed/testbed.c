#include "tools/bench/testbed/testbed.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_dir.h"
#include "tools/bench/common/fail.h"
#include "tools/ctl/query.h"
#include "tools/ctl/show.h"
#include "tools/ctl/snapshot.h"

#define SPARE_BYTES (16.0 * 1024 * 1024)

bool testbed_is_private(const struct testbed *testbed)
{
	return !testbed->url && !testbed->dir;
}

static struct trial only_to_mount(const struct trial *trial)
{
	struct trial plain = *trial;

	plain.connections = 1;
	if (plain.workload == READ_BESIDE_WRITE)
		plain.workload = READ_MODIFY_WRITE;
	return plain;
}

struct client *testbed_mount(struct testbed *testbed, const struct trial *trial,
			     char why[REASON_SIZE])
{
	if (trial->client != LOCAL && trial->version == NFS_2 && trial->file_size > UINT32_MAX) {
		snprintf(why, REASON_SIZE, "NFSv2 carries no file of 4G or more");
		return NULL;
	}
	if (trial->client != LOCAL && trial->version >= NFS_4_1 && trial->udp) {
		snprintf(why, REASON_SIZE, "NFSv4 does not run over UDP");
		return NULL;
	}
	if (workload_check(trial)) {
		snprintf(why, REASON_SIZE, "%s", workload_check(trial));
		return NULL;
	}
	if (trial->client == LOCAL && !testbed->target.local_path) {
		snprintf(why, REASON_SIZE, "the server's disk cannot be reached without NFS");
		return NULL;
	}
	if (testbed_is_private(testbed) &&
	    !daemon_configure(&testbed->daemon, trial, &testbed->target, why))
		return NULL;

	struct client *client = (trial->client == BUILTIN ? &builtin_client : &syscalls_client)
					->mount(&testbed->target, trial, why);

	/* If this mount is cut short, only another like it makes the server drop its opens. */
	if (client && trial_has_sessions(trial)) {
		testbed->working_trial = only_to_mount(trial);
	}
	return client;
}

static void remove_scratch(void *context)
{
	struct testbed *testbed = context;
	char why[REASON_SIZE];
	struct client *client = testbed_mount(testbed, &testbed->working_trial, why);

	if (!client)
		fail("%s", why);
	client->operations->enter_directory(client, false);
	client->operations->remove_directory(client);
	client->operations->unmount(client);
	testbed->has_directory = false;
}

static void warn_of_leftovers(void *context)
{
	const struct testbed *testbed = CONTAINER_OF(context, struct testbed, target);

	if (testbed->has_directory)
		log_error("the scratch directory %s is left in %s: remove it",
			  testbed->target.directory,
			  testbed->dir ? testbed->dir : testbed->target.export_path);
}

static void find_target(struct testbed *testbed, const struct trial *trials, size_t count)
{
	struct target *target = &testbed->target;

	snprintf(target->directory, sizeof(target->directory), "shardnfs-bench-%08x", arc4random());
	if (testbed->url) {
		target_read_url(target, testbed->url);
	} else if (testbed->dir) {
		target->local_path = realpath(testbed->dir, NULL);
		if (!target->local_path)
			fail("cannot use %s: %s: name a directory that exists", testbed->dir,
			     strerror(errno));
		for (size_t i = 0; i < count && !target->export_path; i++)
			if (trials[i].client != LOCAL)
				target_read_mount(target, target->local_path);
	} else {
		daemon_prepare(&testbed->daemon, testbed->scratch, target);
		testbed->state_dir = testbed->daemon.state_dir;
	}
}

static double directories_made_by(const char *state_dir)
{
	json_t *answer = query_quietly(state_dir, (const char *[]){ "stats" }, 1);
	double count = snapshot_number(answer, "stats.procedures.nfs3.mkdir.calls") +
		       snapshot_number(answer, "stats.procedures.nfs2.mkdir.calls") +
		       snapshot_number(answer, "stats.nfs4.operations.create.calls");

	json_decref(answer);
	return count;
}

/* If the daemon in the default state directory counts our MKDIR, it is the one being measured. */
static void make_scratch(struct testbed *testbed, struct client *client)
{
	char *default_dir = testbed->own_state_dir = state_dir_default_path();
	double before = testbed->state_dir ? 0 : directories_made_by(default_dir);

	client->operations->enter_directory(client, true);
	testbed->has_directory = true;
	if (!testbed_is_private(testbed)) {
		fail_add_cleanup(warn_of_leftovers, &testbed->target);
		fail_add_cleanup(remove_scratch, testbed);
	}
	if (!testbed->state_dir && directories_made_by(default_dir) > before)
		testbed->state_dir = default_dir;
}

static void check_space(struct client *client, const struct trial *trials, size_t count)
{
	double fresh = 0;
	double data = 0;

	for (const struct trial *trial = trials; trial < trials + count; trial++) {
		double bytes = (double)trial->file_size * (double)workload_file_count(trial);

		fresh = fmax(fresh, trial->workload == WRITE ? bytes : 0);
		data = fmax(data, workload_needs_data(trial) ? bytes : 0);
	}

	double available = (double)client->operations->free_bytes(client);

	if (available >= fresh + data + SPARE_BYTES)
		return;
	client->operations->unmount(client);
	fail("this needs %s of free space, and there is %s: lower --file-size or --connections",
	     show_bytes(fresh + data + SPARE_BYTES).text, show_bytes(available).text);
}

void testbed_open(struct testbed *testbed, const struct trial *trials, size_t count)
{
	char why[REASON_SIZE] = "";
	struct client *client = NULL;

	find_target(testbed, trials, count);
	for (size_t i = 0; i < count && !client; i++) {
		testbed->working_trial = only_to_mount(&trials[i]);
		client = testbed_mount(testbed, &testbed->working_trial, why);
	}
	if (!client)
		fail("%s", why);
	check_space(client, trials, count);
	make_scratch(testbed, client);
	client->operations->unmount(client);
}

void testbed_close(struct testbed *testbed)
{
	if (testbed_is_private(testbed)) {
		daemon_remove(&testbed->daemon);
	} else {
		fail_remove_cleanup(testbed);
		remove_scratch(testbed);
		fail_remove_cleanup(&testbed->target);
	}
	free(testbed->target.export_path);
	free(testbed->target.local_path);
	free(testbed->own_state_dir);
}
