/* Which rule matches a peer, and how many name look-ups that takes. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/exports/audit.h"
#include "server/exports/clients/names.h"
#include "tests/support/unit/mock_resolver.h"
#include "tests/unit/exports/fixture.h"

#define ASH "203.0.113.1"
#define EVERY_KIND "* @staff *.home.test 203.0.113.0/24 ash.home.test"

static const struct {
	const char *clients;
	const char *peer;
	const char *matched_client;
} decisions[] = {
	{ ASH, ASH, ASH },
	{ ASH, "::ffff:" ASH, ASH },
	{ ASH, "203.0.113.2", "no one" },
	{ ASH, "::" ASH, "no one" },
	{ "203.0.113.0", ASH, "no one" },
	{ "2001:DB8:A:0:0:0:0:1", "2001:db8:a::1", "2001:db8:a::1" },
	{ "203.0.113.64/255.255.255.192", "203.0.113.127", "203.0.113.64/26" },
	{ "203.0.113.64/26", "203.0.113.128", "no one" },
	{ "203.0.113.64/26", "203.0.113.63", "no one" },
	{ "203.0.113.99/24", ASH, "203.0.113.0/24" },
	{ "::ffff:203.0.113.0/120", ASH, "203.0.113.0/24" },
	{ "203.0.113.*", "203.0.113.200", "203.0.113.0/24" },
	{ "2001:db8::20/123", "2001:db8::3f", "2001:db8::20/123" },
	{ "2001:db8::20/123", "2001:db8::40", "no one" },
	{ "2001:db8::/ffff:ffff::", "2001:db8:5::1", "2001:db8::/32" },
	{ "fe80::%lo/64", "fe80::1%lo", "fe80::%lo/64" },
	{ "fe80::%lo/64", "fe80::1", "no one" },
	{ "fe80::/64", "fe80::1%lo", "fe80::/64" },
	{ "0.0.0.0/0", ASH, "0.0.0.0/0" },
	{ "0.0.0.0/0", "2001:db8::1", "no one" },
	{ "::/0", "2001:db8::1", "::/0" },
	{ "::/0", ASH, "no one" },
	{ "*", "2001:db8::1", "*" },
	{ "gss/krb5", ASH, "no one" },

	{ "ASH.Home.Test", ASH, "ASH.Home.Test" },
	{ "ash.home.test", "2001:db8:a::1", "ash.home.test" },
	{ "ash.home.test", "198.51.100.6", "no one" },
	{ "gone.test " ASH, ASH, ASH },
	{ "*.HOME.test", "198.51.100.4", "*.HOME.test" },
	{ "*.home.test", "198.51.100.5", "no one" },
	{ "*.home.test", "198.51.100.6", "no one" },
	{ "*.*", "203.0.113.200", "no one" },
	{ "elm?.home.test", "203.0.113.2", "elm?.home.test" },
	{ "elm?.home.test", "203.0.113.3", "no one" },
	{ "elm[1-2].home.test", "203.0.113.2", "elm[1-2].home.test" },
	{ "elm[3-9].home.test", "203.0.113.2", "no one" },
	{ "@staff", ASH, "@staff" },
	{ "@staff", "198.51.100.77", "@staff" },
	{ "@staff", "198.51.100.6", "no one" },
	{ "@short", ASH, "@short" },
	{ "@short", "198.51.100.5", "no one" },
	{ "@nosuch", ASH, "no one" },

	{ EVERY_KIND, ASH, "ash.home.test" },
	{ EVERY_KIND, "203.0.113.2", "203.0.113.0/24" },
	{ EVERY_KIND, "198.51.100.4", "*.home.test" },
	{ EVERY_KIND, "198.51.100.77", "@staff" },
	{ EVERY_KIND, "198.51.100.78", "*" },
	{ "@staff *.home.test", ASH, "*.home.test" },
	{ "ash.home.test " ASH, ASH, "ash.home.test" },
	{ ASH " ash.home.test", ASH, ASH },
	{ ASH "/32 ash.home.test", ASH, "ash.home.test" },
	{ "203.0.0.0/8 " ASH "/32", ASH, "203.0.0.0/8" },
	{ "@all @staff", ASH, "@all" },
	{ "@staff @all", "203.0.113.2", "@all" },
	{ "*(rw) " ASH "(sec=krb5)", ASH, ASH },
};

START_TEST(the_right_rule_decides)
{
	char *line = must_format("/a %s", decisions[_i].clients);

	given(line);
	ck_assert_uint_eq(mock.lookups, 0);
	ck_assert_str_eq(matched_client("/a", decisions[_i].peer), decisions[_i].matched_client);
	free(line);
}
END_TEST

static enum export_match match(const char *peer, bool may_block)
{
	const struct export_rule *rule;
	enum export_match result = match_peer("/a", peer, may_block, &rule);

	if ((rule != NULL) != (result == EXPORT_MATCH))
		ck_abort_msg("a rule must come with a match, and only then");
	return result;
}

static const char *const by_name[] = { "/a ash.home.test *", "/a *.home.test *", "/a @staff *" };

START_TEST(only_a_blocking_caller_looks_up)
{
	given(by_name[_i]);
	ck_assert_int_eq(match(ASH, false), EXPORT_MATCH_WOULD_BLOCK);
	ck_assert_uint_eq(mock.lookups, 0);
	ck_assert_str_ne(matched_client("/a", ASH), "*");

	mock.lookups = 0;
	ck_assert_int_eq(match(ASH, false), EXPORT_MATCH);
	ck_assert_int_eq(match(ASH, true), EXPORT_MATCH);
	mock.seconds = EXPORT_NAMES_FOUND_SECONDS;
	ck_assert_int_eq(match(ASH, false), EXPORT_MATCH_WOULD_BLOCK);
	ck_assert_uint_eq(mock.lookups, 0);
}
END_TEST

START_TEST(an_address_that_decides_needs_no_name)
{
	given("/a @staff *.home.test 203.0.113.0/24");
	ck_assert_int_eq(match(ASH, false), EXPORT_MATCH);
}
END_TEST

START_TEST(answers_expire)
{
	given("/a ash.home.test");
	mock.emptied = true;
	ck_assert_int_eq(match(ASH, true), EXPORT_NO_MATCH);
	mock.emptied = false;
	mock.seconds = EXPORT_NAMES_RETRY_SECONDS - 1;
	ck_assert_int_eq(match(ASH, false), EXPORT_NO_MATCH);
	mock.seconds++;
	ck_assert_int_eq(match(ASH, true), EXPORT_MATCH);

	mock.emptied = true;
	mock.seconds += EXPORT_NAMES_FOUND_SECONDS - 1;
	ck_assert_int_eq(match(ASH, true), EXPORT_MATCH);
	mock.seconds++;
	ck_assert_int_eq(match(ASH, true), EXPORT_NO_MATCH);

	mock.emptied = false;
	export_names_expire();
	ck_assert_int_eq(match(ASH, true), EXPORT_MATCH);
}
END_TEST

START_TEST(an_answer_is_kept_for_a_day_while_dns_is_down)
{
	given("/a *.home.test");
	ck_assert_int_eq(match(ASH, true), EXPORT_MATCH);
	mock.down = true;
	mock.seconds = EXPORT_NAMES_FOUND_SECONDS;
	ck_assert_int_eq(match(ASH, true), EXPORT_MATCH);
	ck_assert_int_eq(match(ASH, false), EXPORT_MATCH);
	mock.seconds = EXPORT_NAMES_OUTAGE_SECONDS;
	ck_assert_int_eq(match(ASH, true), EXPORT_NO_MATCH);
}
END_TEST

struct caller {
	pthread_t thread;
	enum export_match result;
};

static void *match_ash(void *argument)
{
	((struct caller *)argument)->result = match(ASH, true);
	return NULL;
}

static void start(struct caller *caller)
{
	ck_assert_int_eq(pthread_create(&caller->thread, NULL, match_ash, caller), 0);
}

static void start_and_hang(struct caller *caller)
{
	mock_hold_next_lookup();
	start(caller);
	mock_await_held_lookup();
}

static enum export_match finish(const struct caller *caller)
{
	pthread_join(caller->thread, NULL);
	return caller->result;
}

START_TEST(others_use_the_old_answer_while_one_refreshes)
{
	struct caller stuck;

	given("/a ash.home.test");
	ck_assert_int_eq(match(ASH, true), EXPORT_MATCH);
	mock.seconds = EXPORT_NAMES_FOUND_SECONDS;
	start_and_hang(&stuck);
	ck_assert_int_eq(match(ASH, true), EXPORT_MATCH);
	ck_assert_int_eq(match(ASH, false), EXPORT_MATCH);
	ck_assert_uint_eq(mock.lookups, 2);
	mock.emptied = true;
	mock_release_lookup();
	ck_assert_int_eq(finish(&stuck), EXPORT_NO_MATCH);
}
END_TEST

START_TEST(callers_share_a_first_lookup)
{
	struct caller callers[8];

	given("/a ash.home.test");
	start_and_hang(&callers[0]);
	for (size_t i = 1; i < COUNT_OF(callers); i++)
		start(&callers[i]);
	ck_assert_int_eq(match(ASH, false), EXPORT_MATCH_WOULD_BLOCK);
	mock_release_lookup();
	for (size_t i = 0; i < COUNT_OF(callers); i++)
		ck_assert_int_eq(finish(&callers[i]), EXPORT_MATCH);
	ck_assert_uint_eq(mock.lookups, 1);
}
END_TEST

static enum export_match match_stranger(unsigned number, bool may_block)
{
	char peer[INET6_ADDRSTRLEN];

	snprintf(peer, sizeof(peer), "2001:db8:f::%x", number);
	return match(peer, may_block);
}

START_TEST(the_cache_is_bounded_and_keeps_what_is_in_use)
{
	const unsigned strangers = 4 * EXPORT_NAMES_MAX;
	unsigned remembered = 0;
	unsigned kept = 0;
	struct caller stuck;

	given("/a *.home.test");
	ck_assert_int_eq(match("203.0.113.2", true), EXPORT_MATCH);
	start_and_hang(&stuck);
	for (unsigned i = 0; i < strangers; i++) {
		match_stranger(i, true);
		kept += match("203.0.113.2", false) == EXPORT_MATCH;
	}
	mock_release_lookup();
	ck_assert_int_eq(finish(&stuck), EXPORT_MATCH);
	for (unsigned i = 0; i < strangers; i++)
		remembered += match_stranger(i, false) == EXPORT_NO_MATCH;
	ck_assert_uint_eq(kept, strangers);
	ck_assert_uint_le(remembered, EXPORT_NAMES_MAX);
	ck_assert_uint_gt(remembered, EXPORT_NAMES_MAX / 2);
}
END_TEST

START_TEST(the_audit_finds_unknown_names)
{
	atomic_bool stop = true;

	given("/a ash.home.test gone.test localhost *.test @staff\n/b @nosuch");
	export_table_audit(table, &stop, &diagnostics);
	ck_assert_uint_eq(mock.lookups, 0);

	export_table_audit(table, NULL, &diagnostics);
	ck_assert_uint_eq(diagnostics.count, 2);
	assert_has_text(diagnostics_text(),
			"f:1:18: warning: no address is known for the host `gone.test`");
	assert_has_text(diagnostics_text(),
			"f:2:4: warning: the netgroup `nosuch` is unknown or empty");
	ck_assert_int_eq(match(ASH, false), EXPORT_MATCH);
}
END_TEST

START_TEST(four_stars_are_a_pattern_of_names)
{
	given("/a *.*.*.*");
	assert_one_diagnostic("f:1:4: warning", "matches host names, not addresses");
	ck_assert_str_eq(matched_client("/a", "203.0.113.200"), "no one");
}
END_TEST

/* A host comes before any network, and of the networks the first that was written. */
START_TEST(many_clients_are_decided_as_by_reading_them_in_order)
{
	enum {
		RULES = 300,
		ADDRESSES = 1 << 12,
	};
	unsigned seed = (unsigned)_i;
	unsigned networks[RULES];
	unsigned sizes[RULES];
	char names[RULES][32];
	char text[sizeof(names)] = "/a";

	for (int i = 0; i < RULES; i++) {
		unsigned bits = (unsigned)rand_r(&seed) % 7;

		sizes[i] = 1U << bits;
		networks[i] = (unsigned)rand_r(&seed) % ADDRESSES & -sizes[i];
		snprintf(names[i], sizeof(names[i]), bits ? "10.0.%u.%u/%u" : "10.0.%u.%u",
			 networks[i] / 256, networks[i] % 256, 32 - bits);
		snprintf(text + strlen(text), sizeof(names[i]), " %.20s", names[i]);
	}
	given(text);
	for (unsigned address = 0; address < ADDRESSES; address += 3) {
		const char *expected = "no one";
		bool is_host = false;
		char peer[32];

		for (int i = RULES - 1; i >= 0 && !is_host; i--) {
			if (address - networks[i] < sizes[i]) {
				expected = names[i];
				is_host = sizes[i] == 1;
			}
		}
		snprintf(peer, sizeof(peer), "10.0.%u.%u", address / 256, address % 256);
		ck_assert_str_eq(matched_client("/a", peer), expected);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("exports matching");
	TCase *clients = exports_case(suite, "clients");
	TCase *names = exports_case(suite, "names");

	add_rows(clients, the_right_rule_decides, decisions);
	tcase_add_test(clients, four_stars_are_a_pattern_of_names);
	tcase_add_loop_test(clients, many_clients_are_decided_as_by_reading_them_in_order, 1, 4);
	add_rows(names, only_a_blocking_caller_looks_up, by_name);
	tcase_add_test(names, an_address_that_decides_needs_no_name);
	tcase_add_test(names, answers_expire);
	tcase_add_test(names, an_answer_is_kept_for_a_day_while_dns_is_down);
	tcase_add_test(names, others_use_the_old_answer_while_one_refreshes);
	tcase_add_test(names, callers_share_a_first_lookup);
	tcase_add_test(names, the_cache_is_bounded_and_keeps_what_is_in_use);
	tcase_add_test(names, the_audit_finds_unknown_names);
	return suite;
}
