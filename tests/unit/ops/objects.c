/* Several operations on the same objects, as a COMPOUND makes them. */
#include <event2/thread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/daemon/daemon.h"
#include "tests/support/unit/common.h"

#define TEXT(text) ((struct ops_bytes){ text, strlen(text) })

/* The linker's --wrap sends the daemon's calls of these three here, to be counted. */
#define WRAP(name) \
	__typeof__(name) real_##name __asm__("__real_" #name); \
	__typeof__(name) counted_##name __asm__("__wrap_" #name)
WRAP(handles_check);
WRAP(fsal_find);
WRAP(fsal_sync);

static unsigned checks, finds, syncs;

enum fsal_error counted_handles_check(struct handles *handles, const struct export_caller *caller,
				      enum export_purpose purpose, struct location *location,
				      struct export_grant *grant)
{
	checks++;
	return real_handles_check(handles, caller, purpose, location, grant);
}

enum fsal_error counted_fsal_find(const struct fsal_context *context, struct fsal_volume *volume,
				  const struct fsal_id *id, struct fsal_file *file)
{
	finds++;
	return real_fsal_find(context, volume, id, file);
}

enum fsal_error counted_fsal_sync(struct fsal_file *file, struct fsal_open_file *written)
{
	syncs++;
	return real_fsal_sync(file, written);
}

static struct daemon server;
static char served[PATH_MAX];
static struct address client;
static struct ops_request request;
static struct ops_object root, file, copy;

static void export_with(const char *options)
{
	char *line = must_format("%s 127.0.0.1(insecure,no_root_squash,%s)\n", served, options);

	fsal_act_as_self(server.backend);
	write_text(server.settings.exports, line);
	ck_assert(daemon_reload_exports(&server, stdout));
	free(line);
}

static void start(void)
{
	enter_scratch_directory();
	ck_assert(mkdir("served", 0755) == 0 && realpath("served", served));
	write_text("served/file", "text");
	capture_log();
	evthread_use_pthreads();
	settings_init(&server.settings);
	server.settings.exports = must_format("%s/../exports", served);
	server.settings.state_dir = must_strdup("state");
	server.pool = pool_new();
	server.net = net_new(server.pool, (struct net_limits){ 0 });
	daemon_prepare_files(&server);
	ck_assert(daemon_open_state_dir(&server));
	server.store = store_open(&server.state_dir, "", 0);
	ck_assert(daemon_start_files(&server) && daemon_start_operations(&server));
	export_with("rw");

	client = address_loopback(true, 0);
	request = (struct ops_request){ server.ops,
					.caller = { &client, .flavor = EXPORT_AUTH_SYS } };
	ck_assert_int_eq(ops_mount(&request, TEXT(served), &root), FSAL_OK);
	ck_assert_int_eq(ops_lookup(&request, &root, TEXT("file"), &file), FSAL_OK);
	checks = finds = syncs = 0;
}

static void stop(void)
{
	ops_object_release(&root);
	ops_object_release(&file);
	ops_object_release(&copy);
	daemon_stop(&server);
	settings_clear(&server.settings);
}

static enum fsal_error write_to(struct ops_object *object, uint64_t offset, const char *text)
{
	enum fsal_error error = ops_verify(&request, object, EXPORT_TO_CHANGE);
	struct ops_change change;

	return error ? error
		     : ops_write(&request, object, offset, text, &(size_t){ strlen(text) },
				 &change);
}

START_TEST(a_handle_is_checked_once_and_its_file_is_found_when_needed)
{
	ops_object_init(&copy, (struct ops_bytes){ file.handle.bytes, file.handle.length });
	ck_assert_int_eq(ops_check(&request, &copy, EXPORT_TO_READ), FSAL_OK);
	ck_assert(checks == 1 && finds == 0);
	ck_assert_int_eq(write_to(&copy, 0, "n"), FSAL_OK);
	ck_assert_int_eq(write_to(&copy, 4, "!"), FSAL_OK);
	ck_assert(checks == 1 && finds == 1);
	ck_assert_str_eq(text_in("served/file"), "next!");
}
END_TEST

START_TEST(a_result_and_a_copy_need_no_check_and_outlast_their_source)
{
	ops_object_release(&root);
	ck_assert_int_eq(ops_verify(&request, &file, EXPORT_TO_READ), FSAL_OK);
	ops_object_copy(&copy, &file);
	ops_object_release(&file);
	ck_assert_int_eq(write_to(&copy, 0, "n"), FSAL_OK);
	ck_assert_uint_eq(checks, 0);
	ck_assert_str_eq(text_in("served/file"), "next");
}
END_TEST

START_TEST(a_reload_holds_for_the_next_operation)
{
	ck_assert_int_eq(write_to(&file, 0, "n"), FSAL_OK);
	ops_object_copy(&copy, &file);
	export_with("ro");
	ck_assert_int_eq(write_to(&file, 0, "x"), FSAL_ROFS);
	ck_assert_int_eq(write_to(&copy, 0, "x"), FSAL_ROFS);
	ck_assert_int_eq(ops_verify(&request, &copy, EXPORT_TO_READ), FSAL_OK);
	ck_assert_int_eq(write_to(&copy, 0, "x"), FSAL_ROFS);
	ck_assert_str_eq(text_in("served/file"), "next");
}
END_TEST

/* The loop index says whether the export is `async`. */
START_TEST(one_sync_covers_an_objects_changes_and_not_its_copys)
{
	if (_i)
		export_with("rw,async");
	ck_assert_int_eq(write_to(&file, 0, "n"), FSAL_OK);
	ck_assert_int_eq(write_to(&file, 4, "!"), FSAL_OK);
	ops_object_copy(&copy, &file);
	ck_assert_int_eq(ops_sync(&request, &copy), FSAL_OK);
	ck_assert_uint_eq(syncs, 0);
	for (int i = 0; i < 2; i++)
		ck_assert_int_eq(ops_sync(&request, &file), FSAL_OK);
	ck_assert_uint_eq(syncs, !_i);
}
END_TEST

START_TEST(a_step_that_would_block_is_repeated_without_a_second_check)
{
	request.caller.nowait = true;
	ck_assert_int_eq(ops_verify(&request, &file, EXPORT_TO_READ), FSAL_WOULD_BLOCK);
	ops_object_suspend(&file);
	request.caller.nowait = false;
	ck_assert_int_eq(ops_verify(&request, &file, EXPORT_TO_READ), FSAL_OK);
	ck_assert(checks == 0 && file.file.attr.size == 4);
}
END_TEST

/* The loop index says whether another call makes the change in between, or a local program. */
START_TEST(before_attributes_show_a_change_made_since_the_file_was_found)
{
	struct ops_change change;

	ops_object_copy(&copy, &file);
	ck_assert_int_eq(write_to(&copy, 0, "n"), FSAL_OK);
	ck_assert_int_eq(ops_verify(&request, &file, EXPORT_TO_CHANGE), FSAL_OK);
	if (_i) {
		write_text("served/file", "next!");
		usleep(1000);
	} else {
		ck_assert_int_eq(write_to(&copy, 4, "!"), FSAL_OK);
		file.found_at = clock_now();
	}
	ck_assert_int_eq(ops_write(&request, &file, 5, "?", &(size_t){ 1 }, &change), FSAL_OK);
	ck_assert(change.has_before);
	ck_assert_uint_eq(change.before.size, 5);
	ck_assert_uint_eq(change.after.size, 6);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("objects");
	TCase *tests = test_case(suite, "objects");

	tcase_add_checked_fixture(tests, start, stop);
	tcase_add_test(tests, a_handle_is_checked_once_and_its_file_is_found_when_needed);
	tcase_add_test(tests, a_result_and_a_copy_need_no_check_and_outlast_their_source);
	tcase_add_test(tests, a_reload_holds_for_the_next_operation);
	tcase_add_loop_test(tests, one_sync_covers_an_objects_changes_and_not_its_copys, 0, 2);
	tcase_add_test(tests, a_step_that_would_block_is_repeated_without_a_second_check);
	tcase_add_loop_test(tests, before_attributes_show_a_change_made_since_the_file_was_found, 0,
			    2);
	return suite;
}
