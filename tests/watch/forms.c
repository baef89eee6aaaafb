/* Text, JSON and the page for Prometheus show the same, and show any path as text. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/wire/nfs4.h"
#include "tests/watch/suite.h"

/* The groups whose keys are the values of labels. */
static const char *const tables[][3] = {
	{ "shardnfs_procedures", "program", "procedure" },
	{ "shardnfs_clients", "client" },
	{ "shardnfs_exports", "export" },
	{ "shardnfs_drc_chains", "length" },
	{ "shardnfs_drc_hottest", "bucket" },
	{ "shardnfs_nfs4_operations", "operation" },
	{ "shardnfs_nfs4_resources", "resource" },
};

/* A part of the JSON, and the series that docs/tuning.md says it is. */
struct place {
	json_t *value;
	const char *name;
	const char *labels; /* each after a comma */
	int label_count;
};

static const char *with_label(const char *labels, const char *name, const char *value)
{
	char *quoted = keep(2 * strlen(value) + 1);

	for (char *end = quoted; *value; *end++ = *value++)
		if (strchr("\"\\", *value))
			*end++ = '\\';
	return keep_text("%s,%s=\"%s\"", labels, name, quoted);
}

static struct place place_in(struct place place, const char *key)
{
	place.value = json_object_get(place.value, key);
	for (int i = 0; i < COUNT_OF(tables); i++) {
		if (strcmp(place.name, tables[i][0]) == 0 && place.label_count < 2 &&
		    tables[i][1 + place.label_count]) {
			place.labels =
				with_label(place.labels, tables[i][++place.label_count], key);
			return place;
		}
	}
	if (strcmp(key, "count") != 0)
		place.name = keep_text("%s_%s", place.name, key);
	return place;
}

static void add_series(json_t *series, const char *name, const char *labels, double value)
{
	json_object_set_new(series, labels[0] ? keep_text("%s{%s}", name, labels + 1) : name,
			    json_real(value));
}

static void add_histogram(json_t *series, struct place place)
{
	const char *bucket = keep_text("%s_seconds_bucket", place.name);
	double count = (double)figure(place.value, "count");
	json_t *bounds = part(place.value, "up_to_us");
	const char *bound;
	json_t *within;

	json_object_foreach (bounds, bound, within) {
		const char *seconds = keep_text("%.9g", strtod(bound, NULL) / 1e6);

		add_series(series, bucket, with_label(place.labels, "le", seconds),
			   json_number_value(within));
	}
	add_series(series, bucket, with_label(place.labels, "le", "+Inf"), count);
	add_series(series, keep_text("%s_seconds_count", place.name), place.labels, count);
	add_series(series, keep_text("%s_seconds_sum", place.name), place.labels,
		   (double)figure(place.value, "sum_ns") / 1e9);
}

/* JSON does not say what is a counter, so no name gets its _total. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void translate(json_t *series, struct place place)
{
	int stem = (int)strlen(place.name) - (int)strlen("_ns");
	double number = json_number_value(place.value);
	const char *key;
	json_t *unused;

	if (json_object_get(place.value, "up_to_us"))
		add_histogram(series, place);
	else if (json_is_string(place.value))
		add_series(series, place.name,
			   with_label(place.labels, strrchr(place.name, '_') + 1,
				      json_string_value(place.value)),
			   1);
	else if (strcmp(place.name + stem, "_ns") == 0)
		add_series(series, keep_text("%.*s_seconds", stem, place.name), place.labels,
			   number / 1e9);
	else if (json_is_integer(place.value))
		add_series(series, place.name, place.labels, number);
	else
		json_object_foreach (place.value, key, unused) {
			translate(series, place_in(place, key));
		}
}

static json_t *series_from_json(void)
{
	json_t *series = keep_json("{}");

	translate(series, (struct place){ read_stats(), "shardnfs", "", 0 });
	return series;
}

static const char *without_total(const char *name)
{
	const char *total = strstr(name, "_total");

	return total ? keep_text("%.*s%s", (int)(total - name), name, total + strlen("_total"))
		     : name;
}

/* Asking changes the memory and descriptors in use. All else lies between two readings. */
START_TEST(the_page_has_just_what_the_json_has)
{
	serve_every_kind_of_series();
	nfs4_create(nfs4_start(new_tcp_client(), 2, "laptop"), root, "file");

	json_t *before = series_from_json();
	json_t *page = read_page();
	json_t *after = series_from_json();
	const char *name;
	json_t *value;

	ck_assert_uint_eq(json_object_size(page), json_object_size(before));
	json_object_foreach (page, name, value) {
		double first = json_real_value(part(before, without_total(name)));
		double last = json_real_value(part(after, without_total(name)));
		double shown = json_real_value(value);

		require((shown >= fmin(first, last) && shown <= fmax(first, last)) ||
				matches(name, "jemalloc|resident|descriptors_open|state_disk_(age|"
					      "available)"),
			"%s is %.9f, but %.9f and then %.9f in JSON", name, shown, first, last);
	}
	ck_assert(json_real_value(part(page, "shardnfs_drc_hits_total")) == 1);
	part(page, "shardnfs_drc_lock_contended_total");
	part(page, "shardnfs_drc_lock_wait_seconds_total");
	part(page, "shardnfs_threads");
}
END_TEST

/* From its heading to the next. */
static const char *section_of(const char *text, const char *heading)
{
	const char *start = strstr(text, keep_text("\n%s\n", heading));
	size_t length = 1;

	require(start, "the text has no heading %s", heading);
	start += strlen(heading) + 1;
	while (start[length] == ' ')
		length += strcspn(start + length, "\n") + 1;
	return keep_text("%.*s", (int)length, start);
}

static void expect_figures(const char *section, const char *prefix, json_t *group, bool steady)
{
	const char *key;
	json_t *value;

	json_object_foreach (group, key, value) {
		const char *number =
			steady ? keep_text("%lld", json_integer_value(value)) : "[0-9]+";

		if (json_is_integer(value))
			expect_match(section, keep_text("^  %s%s +%s$", prefix, key, number));
	}
}

static void expect_flow(const char *text, const char *name, json_t *row)
{
	expect_match(text, keep_text("^  %s +%jd +%jd +%jd +%jd$", name, figure(row, "calls"),
				     figure(row, "retransmissions"), figure(row, "received_bytes"),
				     figure(row, "sent_bytes")));
}

START_TEST(the_text_has_what_the_json_has)
{
	serve_every_kind_of_series();

	json_t *stats = read_stats();
	const char *text = control("stats");
	const char *name;
	json_t *group;

	json_object_foreach (stats, name, group) {
		if (matches(name, "procedures|clients|exports|disks"))
			continue;
		expect_figures(section_of(text, name), "", group,
			       matches(name, "drc|rpc|tcp|udp|file_locks|handle_map"));
		expect_figures(section_of(text, name), "lock ", json_object_get(group, "lock"),
			       false);
	}
	expect_match(section_of(text, "drc"), "^  mode +sharded$");
	expect_match(section_of(text, "drc"), "^  chains of 1 +1$");
	expect_match(text, "^  nfs3 +lookup +1 +14% +1 ");
	expect_match(text, "^  nfs3 +mkdir +2 +29% +0 ");
	expect_flow(text, "::1", part(stats, "clients", "::1"));
	expect_flow(text, server.directory, part(stats, "exports", server.directory));
}
END_TEST

static void expect_plain(const char *text)
{
	require(!strpbrk(text, "\033\xff") && !strstr(text, "\u2028"), "not text: %.1000s", text);
	expect_in(text, "%s}");
}

START_TEST(an_odd_path_stays_text)
{
	serve_every_kind_of_series();
	ck_assert_int_eq(figure(read_stats(), "exports", "/run/" ODD_NAME_SHOWN, "calls"), 2);
	part(read_page(), keep_text("shardnfs_exports_calls_total{%s}",
				    with_label("", "export", "/run/" ODD_NAME_SHOWN) + 1));
	expect_in(control("stats"), "\n  /run/" ODD_NAME_SHOWN " ");
	expect_plain(control("clients"));
	expect_plain(control("exports"));
	expect_plain(control("why", "127.0.0.1", "/run/" ODD_NAME));
	expect_plain(daemon_control(&server, WORDS("set", "drc", ODD_NAME)).errors);
	expect_plain(daemon_control(&server, WORDS(ODD_NAME)).errors);
	expect_plain(daemon_log(&server));
}
END_TEST

void add_form_tests(TCase *tests)
{
	tcase_add_test(tests, the_page_has_just_what_the_json_has);
	tcase_add_test(tests, the_text_has_what_the_json_has);
	tcase_add_test(tests, an_odd_path_stays_text);
}
