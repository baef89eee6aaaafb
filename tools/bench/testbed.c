#include "tools/bench/testbed.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_dir.h"
#include "tools/bench/fail.h"
#include "tools/ctl/ask.h"
#include "tools/ctl/figures.h"

#define SPARE_BYTES (16.0 * 1024 * 1024)

bool testbed_is_private(const struct testbed *testbed)
{
	return !testbed->url && !testbed->dir;
}

struct client *testbed_mount(struct testbed *testbed, const struct trial *trial,
			     char why[REASON_SIZE])
{
	if (trial->client != LOCAL && trial->version == 2 && trial->file_size > UINT32_MAX) {
		snprintf(why, REASON_SIZE, "NFSv2 carries no file of 4G or more");
		return NULL;
	}
	if (trial->client == LOCAL && !testbed->site.local_path) {
		snprintf(why, REASON_SIZE, "the server's disk cannot be reached without NFS");
		return NULL;
	}
	if (testbed_is_private(testbed) &&
	    !daemon_suit(&testbed->daemon, trial, &testbed->site, why))
		return NULL;
	return (trial->client == BUILTIN ? &builtin_client : &directory_client)
		->mount(&testbed->site, trial, why);
}

static void remove_scratch(void *context)
{
	struct testbed *testbed = context;
	char why[REASON_SIZE];
	struct client *client = testbed_mount(testbed, &testbed->usable, why);

	if (!client)
		fail("%s", why);
	client->operations->enter_directory(client, false);
	client->operations->remove_directory(client);
	client->operations->unmount(client);
	testbed->has_directory = false;
}

static void tell_of_remains(void *context)
{
	const struct testbed *testbed = CONTAINER_OF(context, struct testbed, site);

	if (testbed->has_directory)
		log_error("the scratch directory %s is left in %s: remove it",
			  testbed->site.directory,
			  testbed->dir ? testbed->dir : testbed->site.export_path);
}

static void find_site(struct testbed *testbed, const struct trial *trials, size_t count)
{
	const char *scratch = testbed->scratch ? testbed->scratch : getenv("TMPDIR");
	struct site *site = &testbed->site;

	snprintf(site->directory, sizeof(site->directory), "shardnfs-bench-%08x", arc4random());
	if (testbed->url) {
		site_read_url(site, testbed->url);
	} else if (testbed->dir) {
		site->local_path = realpath(testbed->dir, NULL);
		if (!site->local_path)
			fail("cannot use %s: %s: name a directory that exists", testbed->dir,
			     strerror(errno));
		for (size_t i = 0; i < count && !site->export_path; i++)
			if (trials[i].client != LOCAL)
				site_read_mount(site, site->local_path);
	} else {
		daemon_prepare(&testbed->daemon, scratch && scratch[0] ? scratch : "/var/tmp",
			       site);
		testbed->state_dir = testbed->daemon.state_dir;
	}
}

static double directories_made_by(const char *state_dir)
{
	json_t *answer = ask_quietly(state_dir, (const char *[]){ "stats" }, 1);
	double count = figure_of(answer, "stats.procedures.nfs3.mkdir.calls") +
		       figure_of(answer, "stats.procedures.nfs2.mkdir.calls");

	json_decref(answer);
	return count;
}

/* The daemon in the usual state directory is the one at work if it sees the scratch directory made.
 */
static void make_scratch(struct testbed *testbed, struct client *client)
{
	char *usual = testbed->own_state_dir = state_dir_default_path();
	double before = testbed->state_dir ? 0 : directories_made_by(usual);

	client->operations->enter_directory(client, true);
	testbed->has_directory = true;
	if (!testbed_is_private(testbed)) {
		on_failure(tell_of_remains, &testbed->site);
		on_failure(remove_scratch, testbed);
	}
	if (!testbed->state_dir && directories_made_by(usual) > before)
		testbed->state_dir = usual;
}

static void check_space(struct client *client, const struct trial *trials, size_t count)
{
	double fresh = 0;
	double data = 0;

	for (const struct trial *trial = trials; trial < trials + count; trial++) {
		double bytes = (double)trial->file_size * (double)file_count(trial);

		fresh = fmax(fresh, trial->workload == WRITE ? bytes : 0);
		data = fmax(data, needs_data(trial) ? bytes : 0);
	}

	double there = (double)client->operations->free_bytes(client);

	if (there < fresh + data + SPARE_BYTES)
		fail("this needs %s of free space, and there is %s: lower --file-size or "
		     "--connections",
		     show_bytes(fresh + data + SPARE_BYTES).text, show_bytes(there).text);
}

void testbed_open(struct testbed *testbed, const struct trial *trials, size_t count)
{
	char why[REASON_SIZE] = "";
	struct client *client = NULL;

	find_site(testbed, trials, count);
	for (size_t i = 0; i < count && !client; i++) {
		testbed->usable = trials[i];
		testbed->usable.connections = 1;
		client = testbed_mount(testbed, &testbed->usable, why);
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
		on_failure_cancel(testbed);
		remove_scratch(testbed);
		on_failure_cancel(&testbed->site);
	}
	free(testbed->site.export_path);
	free(testbed->site.local_path);
	free(testbed->own_state_dir);
}
