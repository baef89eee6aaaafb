/* What happens while the map is being searched, or cannot be written. These tests reach inside. */
#include <dirent.h>
#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>

#include "fsal/posix/map/state.h"
#include "fsal/posix/map/watches.h"
#include "tests/support/fsal/fixture.h"

enum {
	/* Over what makes a search count as slow. */
	SHORT_TIMEOUT_MS = 150,
	SEARCHES_MAX = 6,
};

static pthread_t test_thread;

/* Called on the searcher's thread with each name that it has read, and with "" after the last. */
static void (*_Atomic after_reading)(const char *name);

static atomic_bool reading_fails;

struct dirent *__real_readdir64(DIR *listing);
struct dirent *__wrap_readdir64(DIR *listing);

struct dirent *__wrap_readdir64(DIR *listing)
{
	if (reading_fails) {
		errno = EIO;
		return NULL;
	}

	struct dirent *entry = __real_readdir64(listing);
	void (*act)(const char *name) = after_reading;

	if (act && !pthread_equal(pthread_self(), test_thread))
		act(entry ? entry->d_name : "");
	return entry;
}

static struct map *map(void)
{
	return ((struct posix_volume *)volume)->map;
}

/* Only the test commits the map. */
static void serve_by_hand(void)
{
	test_thread = pthread_self();
	serve(FSAL_ID_MAPPED);
	periodic_stop(&((struct posix_backend *)backend)->maintainer);
}

static void close_descriptors(void)
{
	close_opened();
	descriptor_cache_close_idle(((struct posix_backend *)backend)->descriptors, volume);
}

/* As a full disk would. Check writes to a file too, so nothing is asserted meanwhile. */
static void lose_changes(void)
{
	struct rlimit usual;

	signal(SIGXFSZ, SIG_IGN);
	locally(getrlimit(RLIMIT_FSIZE, &usual));
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, usual.rlim_max });
	map_store_commit(map()->store);
	setrlimit(RLIMIT_FSIZE, &usual);
	close_descriptors();
}

static struct fsal_id id_of_a_vanished_file(void)
{
	put("vanished", "", 0, 0644);

	struct fsal_id id = id_at("vanished");

	/* Not removed, so that no other file gets its inode number. */
	locally(rename("vanished", "../outside/vanished"));
	return id;
}

static const char *const moments[] = { "b", "" };
static const char *moment;
static struct fsal_file *old_parent;
static struct fsal_file *new_parent;

static void move_b(const char *name)
{
	if (strcmp(name, moment) != 0)
		return;
	after_reading = NULL;
	succeeds(fsal_rename(&superuser, old_parent, "b", new_parent, "moved"));
}

/* Once the search has read its old name, and once it has finished with its new parent. */
START_TEST(a_search_follows_a_directory_that_a_caller_moves)
{
	put_directory("a", 0, 0755);
	put_directory("a/b", 0, 0755);
	put_directory("a/b/c", 0, 0755);
	put("a/b/c/file", "", 0, 0644);

	struct fsal_id id = id_at("a/b/c/file");

	lose_changes();
	old_parent = opened("a");
	new_parent = opened("");
	moment = moments[_i];
	after_reading = move_b;
	succeeds(try_open(id));
	assert_leads_to(id, "moved/c/file");
}
END_TEST

static sem_t search_held;
static sem_t search_may_end;

static void hold_search(const char *name)
{
	if (*name)
		return;
	sem_post(&search_held);
	sem_wait(&search_may_end);
}

static uint64_t under_lock(const uint64_t *figure)
{
	pthread_mutex_lock(&map()->lock);
	uint64_t value = *figure;
	pthread_mutex_unlock(&map()->lock);
	return value;
}

static enum fsal_error open_once(struct fsal_id id)
{
	struct fsal_file file;
	enum fsal_error error = fsal_find(&superuser, volume, &id, &file);

	fsal_release(&file);
	return error;
}

static void make_searches_slow(void)
{
	sem_init(&search_held, 0, 0);
	sem_init(&search_may_end, 0, 0);
	map()->search_timeout_ms = SHORT_TIMEOUT_MS;
	after_reading = hold_search;
}

static void let_searches_run(void)
{
	after_reading = NULL;
	sem_post(&search_may_end);
}

/* Every search outlasts a call, and the client asks again during each. */
static void retry_until_stale(struct fsal_id id)
{
	make_searches_slow();
	for (uint64_t searches = 1; open_once(id) != FSAL_STALE; searches++) {
		ck_assert_uint_le(searches, SEARCHES_MAX);
		sem_wait(&search_held);
		expect(FSAL_TRY_LATER, open_once(id));
		watches_stop(map()->watches); /* so that the next search is slow too */
		sem_post(&search_may_end);
		wait_until(under_lock(&map()->searches_ended) == searches);
	}
	let_searches_run();
	wait_until(under_lock(&map()->searches_ended) == under_lock(&map()->searches_wanted));
}

START_TEST(retries_during_slow_searches_come_to_an_end)
{
	retry_until_stale(id_of_a_vanished_file());
}
END_TEST

START_TEST(a_call_waits_for_one_search_only)
{
	struct fsal_id id = id_of_a_vanished_file();

	make_searches_slow();
	expect(FSAL_TRY_LATER, open_once(id));
	ck_assert_uint_eq(under_lock(&map()->searches_wanted), 1);
	let_searches_run();
}
END_TEST

START_TEST(a_search_proves_nothing_once_changes_have_been_lost)
{
	retry_until_stale(id_of_a_vanished_file());
	succeeds(make(&alice, opened(""), "lost", FSAL_REGULAR, 0644));

	struct fsal_id id = found.id;

	lose_changes();
	succeeds(make(&alice, opened(""), "kept", FSAL_REGULAR, 0644));
	map_store_commit(map()->store);
	assert_leads_to(id, "lost");
}
END_TEST

START_TEST(an_earlier_loss_does_not_keep_a_file_from_being_stale)
{
	struct fsal_id id = id_of_a_vanished_file();

	lose_changes();
	expect(FSAL_STALE, try_open(id));
}
END_TEST

START_TEST(a_refused_removal_is_not_remembered_as_done)
{
	put_directory("full", 0, 0755);
	put("full/file", "", 0, 0644);

	struct fsal_id id = id_at("full");

	expect(FSAL_NOTEMPTY, fsal_remove(&superuser, opened(""), "full", true));
	lose_changes();
	assert_leads_to(id, "full");
}
END_TEST

START_TEST(what_callers_change_costs_no_search)
{
	put_directory("a", 0, 0755);
	put("a/moved", "", 0, 0644);
	put("a/removed", "", 0, 0644);
	put("a/renamed", "", 0, 0644);

	struct fsal_id moved = id_at("a/moved");
	struct fsal_id removed = id_at("a/removed");
	struct fsal_id renamed = id_at("a/renamed");

	succeeds(fsal_rename(&superuser, opened("a"), "moved", opened(""), "moved"));
	succeeds(fsal_remove(&superuser, opened("a"), "removed", false));
	/* Nor does a local rename within one directory. */
	locally(rename("a/renamed", "a/new"));
	close_descriptors();
	expect(FSAL_STALE, try_open(removed));
	assert_leads_to(renamed, "a/new");
	assert_leads_to(moved, "moved");
	ck_assert_uint_eq(under_lock(&map()->searches_wanted), 0);
}
END_TEST

START_TEST(a_restart_costs_no_search)
{
	put_directory("a", 0, 0755);
	put("a/file", "", 0, 0644);

	struct fsal_id id = id_at("a/file");

	restart();
	succeeds(try_open(id));
	restart();
	succeeds(try_open(id));
	ck_assert_uint_eq(under_lock(&map()->searches_wanted), 0);
}
END_TEST

START_TEST(a_search_that_meets_an_io_error_proves_nothing)
{
	put_directory("a", 0, 0755);
	put("file", "", 0, 0644);

	struct fsal_id id = id_at("file");

	locally(rename("file", "a/moved"));
	close_descriptors();
	reading_fails = true;
	expect(FSAL_TRY_LATER, open_once(id));
	reading_fails = false;
	assert_leads_to(id, "a/moved");
}
END_TEST

START_TEST(linking_a_draft_and_removing_it_costs_no_search)
{
	put_directory("drafts", 0, 0755);
	put_directory("new", 0, 0755);
	put("drafts/mail", "", 0, 0644);

	struct fsal_id id = id_at("drafts/mail");

	succeeds(fsal_link(&superuser, opened_by(id), opened("new"), "mail"));
	succeeds(fsal_remove(&superuser, opened("drafts"), "mail", false));
	close_descriptors();
	assert_leads_to(id, "new/mail");
	ck_assert_uint_eq(under_lock(&map()->searches_wanted), 0);
}
END_TEST

static atomic_int directories_read;

static void count_directories(const char *name)
{
	directories_read += !*name;
}

/* An editor writes a new file, and renames it over the old one. */
START_TEST(only_the_first_replaced_file_costs_a_search_of_the_whole_tree)
{
	enum {
		DIRECTORIES = 20
	};
	char name[32];

	for (int i = 0; i < DIRECTORIES; i++) {
		snprintf(name, sizeof(name), "directory%d", i);
		put_directory(name, 0, 0755);
	}
	put("directory0/file", "", 0, 0644);
	after_reading = count_directories;
	for (int round = 0; round < 4; round++) {
		struct fsal_id id = id_at("directory0/file");

		put("directory0/draft", "", 0, 0644);
		locally(rename("directory0/draft", "directory0/file"));
		close_descriptors();
		directories_read = 0;
		expect(FSAL_STALE, try_open(id));
		ck_assert_int_eq(directories_read, round ? 1 : DIRECTORIES + 1);
	}
}
END_TEST

static const char *const hiding_places[] = { "old/file", "old/new/file", "moved/inner/file" };

START_TEST(a_search_of_what_has_changed_finds_a_file_wherever_it_went)
{
	put_directory("old", 0, 0755);
	put_directory("old/inner", 0, 0755);
	put("file", "", 0, 0644);

	struct fsal_id id = id_at("file");

	expect(FSAL_STALE, try_open(id_of_a_vanished_file()));
	if (_i == 1)
		put_directory("old/new", 0, 0755);
	if (_i == 2)
		locally(rename("old", "moved"));
	locally(rename("file", hiding_places[_i]));
	close_descriptors();
	assert_leads_to(id, hiding_places[_i]);
}
END_TEST

Suite *test_suite(void)
{
	need_kernel_handles();

	Suite *suite = suite_create("fsal's searches");
	TCase *tests = fsal_case(suite, "search");

	tcase_add_checked_fixture(tests, serve_by_hand, NULL);
	add_for_each(tests, a_search_follows_a_directory_that_a_caller_moves, moments);
	tcase_add_test(tests, retries_during_slow_searches_come_to_an_end);
	tcase_add_test(tests, a_call_waits_for_one_search_only);
	tcase_add_test(tests, a_search_proves_nothing_once_changes_have_been_lost);
	tcase_add_test(tests, an_earlier_loss_does_not_keep_a_file_from_being_stale);
	tcase_add_test(tests, a_refused_removal_is_not_remembered_as_done);
	tcase_add_test(tests, what_callers_change_costs_no_search);
	tcase_add_test(tests, a_restart_costs_no_search);
	tcase_add_test(tests, a_search_that_meets_an_io_error_proves_nothing);
	tcase_add_test(tests, linking_a_draft_and_removing_it_costs_no_search);
	tcase_add_test(tests, only_the_first_replaced_file_costs_a_search_of_the_whole_tree);
	add_for_each(tests, a_search_of_what_has_changed_finds_a_file_wherever_it_went,
		     hiding_places);
	return suite;
}
