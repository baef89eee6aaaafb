/* The dashboard and the alert rules of tools/packaging/monitoring, on a real Prometheus. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/box/filesystems.h"
#include "tests/support/wire/nfs4.h"
#include "tests/support/wire/nlm.h"
#include "tests/watch/support/load.h"
#include "tests/watch/support/prometheus.h"

#define DISK "/run/disk"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

static json_t *seen_alerts;

static char *shipped(const char *name)
{
	const char *source = getenv("SHARDNFS_SOURCE");

	require(source, "SHARDNFS_SOURCE is not set");
	return local_contents(keep_text("%s/tools/packaging/monitoring/%s", source, name), NULL);
}

static const char *text_at(json_t *object, const char *key)
{
	return json_string_value(part(object, key));
}

static bool has_data(const char *expression)
{
	return json_array_size(prometheus_query(expression)) > 0;
}

static pid_t start_prometheus(void)
{
	pid_t prometheus = prometheus_start(shipped("alerts.yml"));

	seen_alerts = keep_json("{}");
	wait_until(has_data("shardnfs_threads"));
	return prometheus;
}

/* A query with `or` has data even if one of its metrics is misspelt. */
static void expect_metrics_to_exist(const char *text)
{
	for (; (text = strstr(text, "shardnfs_")); text++) {
		const char *name = keep_text("%.*s", (int)strspn(text, NAME_LETTERS), text);

		require(has_data(keep_text("last_over_time(%s[1h])", name)), "there is no %s",
			name);
	}
}

/* Until the descriptor returned is closed. */
static int hang_disk(void)
{
	struct call write = nfs3_write_text(new_file("stalled", "", 0644), 0, "new");
	struct client writer = new_tcp_client();
	int stall = local_stall("stalled");

	rpc_send(&writer, write);
	local_await_blocked_open(stall);
	return stall;
}

/*
 * The dashboard
 */

static const char *replaced(const char *text, const char *from, const char *to)
{
	for (const char *found; (found = strstr(text, from));)
		text = keep_text("%.*s%s%s", (int)(found - text), text, to, found + strlen(from));
	return text;
}

/* As Grafana fills in the variables. */
static const char *query_of(json_t *target, const char *instance)
{
	return replaced(replaced(text_at(target, "expr"), "$__rate_interval", "1m"), "$instance",
			instance);
}

static void expect_legend(const char *legend, json_t *series)
{
	for (; legend && (legend = strstr(legend, "{{")); legend++)
		part(series, "metric",
		     keep_text("%.*s", (int)strspn(legend + 2, NAME_LETTERS), legend + 2));
}

static void expect_target_to_work(json_t *target)
{
	const char *query = query_of(target, PAGE_ADDRESS);
	json_t *all = prometheus_query(query);

	require(json_array_size(all), "no data from %s", query);
	for (size_t i = 0; i < json_array_size(all); i++) {
		json_t *series = json_array_get(all, i);

		require(isfinite(strtod(prometheus_value(series), NULL)), "%s from %s",
			prometheus_value(series), query);
		expect_legend(json_string_value(json_object_get(target, "legendFormat")), series);
	}
	expect_metrics_to_exist(query);
	require(!has_data(query_of(target, "another:9049")), "%s ignores the instance", query);
}

static void expect_panel_to_work(json_t *panel)
{
	json_t *targets = part(panel, "targets");

	ck_assert_str_eq(text_at(part(panel, "datasource"), "uid"), "${datasource}");
	part(panel, "fieldConfig", "defaults", "unit");
	ck_assert_uint_gt(json_array_size(targets), 0);
	for (size_t i = 0; i < json_array_size(targets); i++)
		expect_target_to_work(json_array_get(targets, i));
}

static void expect_instance_variable_to_work(json_t *dashboard)
{
	json_t *variable = json_array_get(part(dashboard, "templating", "list"), 1);
	char metric[64];
	char label[64];

	ck_assert_str_eq(text_at(variable, "name"), "instance");
	ck_assert_int_eq(
		sscanf(text_at(variable, "query"), "label_values(%63[^,], %63[^)])", metric, label),
		2);

	json_t *values = prometheus_get(keep_text("label/%s/values?match[]=%s", label, metric));

	ck_assert_pstr_eq(json_string_value(json_array_get(values, 0)), PAGE_ADDRESS);
}

START_TEST(every_query_of_the_dashboard_has_data)
{
	json_t *dashboard = keep_json(shipped("dashboard.json"));
	json_t *panels = part(dashboard, "panels");

	serve_exports(SRV OPEN, WORDS("--metrics", PAGE_ADDRESS));
	enter(SRV);

	struct call getattr = nfs4_compound(0, OPS(op_putfh(root), op_getattr(BITS(FATTR4_SIZE))));
	struct load *of_3 =
		load_start(new_tcp_client(), nfs3_remove(root, "missing"), NFS3ERR_NOENT, 1);
	struct load *of_4 = load_start(new_tcp_client(), getattr, NFS4_OK, 1);

	/* Only a disk that has hung has any series. */
	int stall = hang_disk();
	pid_t prometheus = start_prometheus();

	wait_until(has_data("shardnfs_disks_silent_seconds") &&
		   has_data("rate(shardnfs_nfs4_operations_calls_total[1m]) > 0") &&
		   has_data("rate(shardnfs_drc_misses_total[1m]) > 0"));
	load_stop(of_3);
	load_stop(of_4);
	expect_instance_variable_to_work(dashboard);
	ck_assert_uint_gt(json_array_size(panels), 0);
	for (size_t i = 0; i < json_array_size(panels); i++)
		if (strcmp(text_at(json_array_get(panels, i), "type"), "row") != 0)
			expect_panel_to_work(json_array_get(panels, i));
	close(stall);
	prometheus_stop(prometheus);
}
END_TEST

/*
 * The alerts
 */

static json_t *read_rules(void)
{
	return part(json_array_get(part(prometheus_get("rules"), "groups"), 0), "rules");
}

/* The alert of this name that is pending or firing, or NULL. */
static json_t *active(const char *name)
{
	json_t *rules = read_rules();

	for (size_t i = 0; i < json_array_size(rules); i++)
		if (strcmp(text_at(json_array_get(rules, i), "name"), name) == 0)
			return json_array_get(part(json_array_get(rules, i), "alerts"), 0);
	ck_abort_msg("there is no rule %s", name);
	return NULL;
}

/* Once a scrape that began after this call has been evaluated, only the alerts seen may show. */
static void expect_no_other_alert(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);

	const char *scraped =
		keep_text("timestamp(up) > %lld.%09ld", (long long)now.tv_sec, now.tv_nsec);

	wait_until(has_data(scraped));

	json_t *rules = read_rules();

	for (size_t i = 0; i < json_array_size(rules); i++) {
		json_t *rule = json_array_get(rules, i);
		const char *name = text_at(rule, "name");

		require(json_object_get(seen_alerts, name) ||
				!(has_data(text_at(rule, "query")) ||
				  has_data(keep_text("last_over_time(ALERTS{alertname='%s'}[1h])",
						     name))),
			"%s has come without its cause", name);
	}
}

/* Returns its summary. */
static const char *await_alert(const char *name)
{
	json_t *alert;

	wait_until((alert = active(name)));
	json_object_set_new(seen_alerts, name, json_true());
	expect_no_other_alert();

	const char *summary = text_at(part(alert, "annotations"), "summary");
	const char *description = text_at(part(alert, "annotations"), "description");

	expect_in(summary, PAGE_ADDRESS);
	require(!strstr(description, "<error"), "%s", description);
	return summary;
}

static void await_end_of(const char *name)
{
	wait_until(!active(name));
}

static void hang_and_free_a_disk(void)
{
	int stall = hang_disk();

	expect_in(await_alert("ShardnfsDiskHung"), "The disk at " DISK " on ");
	close(stall);
	await_end_of("ShardnfsDiskHung");
}

/* Replies over TCP are acknowledged, and those over UDP never are. */
static void evict_replies(void)
{
	for (int64_t before = drc("evictions"); drc("evictions") < before + 1000;)
		for (int i = 0; i < 100; i++)
			fails(nfs3_remove(root, "missing"), NFS3ERR_NOENT);
	expect_no_other_alert();

	struct load *load =
		load_start(new_udp_client(), nfs3_remove(root, "missing"), NFS3ERR_NOENT, 1);

	await_alert("ShardnfsEarlyEvictions");
	load_stop(load);
}

static void let_the_authority_near_its_end(void)
{
	const char *certificate = keep_text("%s/tls/ca.pem", server.state);

	ck_assert_int_eq(daemon_control(&server, WORDS("tls", "init")).status, 0);
	expect_no_other_alert();
	program_run(WORDS("openssl", "x509", "-in", certificate, "-out", certificate, "-days", "29",
			  "-signkey", keep_text("%s/tls/ca-key.pem", server.state)));
	await_alert("ShardnfsCertificateExpiring");
	ck_assert_int_eq(daemon_control(&server, WORDS("tls", "init")).status, 0);
	await_end_of("ShardnfsCertificateExpiring");
}

static const char *ballast_path(void)
{
	return keep_text("%s/ballast", server.state);
}

static void fill_state_disk(void)
{
	int ballast = open(ballast_path(), O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
	const void *block = keep(MIB);

	must(ballast);
	while (write(ballast, block, MIB) > 0)
		continue;
	ck_assert_int_eq(errno, ENOSPC);
	close(ballast);
}

static void use_up_the_state_disk(void)
{
	fill_state_disk();
	await_alert("ShardnfsStateDiskFull");
	must(unlink(ballast_path()));
	await_end_of("ShardnfsStateDiskFull");

	local_directory(ballast_path(), 0700);
	for (int i = 0; mkdir(keep_text("%s/%d", ballast_path(), i), 0700) == 0; i++)
		continue;
	ck_assert_int_eq(errno, ENOSPC);
	wait_until(active("ShardnfsStateDiskFull"));
	program_run(WORDS("rm", "-r", ballast_path()));
}

static void steal_a_lock_while_the_daemon_is_down(void)
{
	struct machine *holder = machine_new("holder", (struct route){ .from = "127.0.0.1" });
	struct call lock =
		nlm_call(holder, NLM4_LOCK, new_file("locked", "", 0666), (struct lock){ 0 });

	ck_assert_uint_eq(nlm_ask(holder, lock).status, NLM4_GRANTED);
	daemon_kill(&server);
	await_alert("ShardnfsDown");

	int thief = open("locked", O_RDWR | O_CLOEXEC);

	must(fcntl(thief, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }));
	start_again();
	await_alert("ShardnfsLocksLost");
	await_end_of("ShardnfsDown");
	close(thief);
}

static void start_without_the_disk(void)
{
	daemon_stop(&server);
	unmount(DISK);
	start_again();
	expect_in(await_alert("ShardnfsDiskAbsent"), "The disk at " DISK " on ");
}

static void start_without_room_for_the_live_state(void)
{
	daemon_stop(&server);
	must(unlink(keep_text("%s/live-state", server.state)));
	fill_state_disk();
	start_again();
	await_alert("ShardnfsLiveStateNotSaved");
}

static void stand_by_without_the_state_directory(void)
{
	daemon_stop(&server);
	server.pid = program_start(WORDS(program_built("shardnfsd"), "--standby", "--state-dir",
					 "/run/not-mounted/state", "--metrics", PAGE_ADDRESS, SRV),
				   STDERR_FILENO, STDERR_FILENO, 0);
	await_alert("ShardnfsStandbyAlone");
}

START_TEST(each_alert_comes_with_its_cause_and_not_before)
{
	sandbox_mount_tmpfs(server.state, "mode=700,size=32m,nr_inodes=200");
	mount_new(EXT4, DISK);
	serve_exports(DISK OPEN, WORDS("--metrics", PAGE_ADDRESS, "--drc-max-bytes", "16K"));
	enter(DISK);

	pid_t prometheus = start_prometheus();

	expect_no_other_alert();
	hang_and_free_a_disk();
	evict_replies();
	let_the_authority_near_its_end();
	use_up_the_state_disk();
	steal_a_lock_while_the_daemon_is_down();
	start_without_the_disk();
	start_without_room_for_the_live_state();
	expect_metrics_to_exist(shipped("alerts.yml"));
	stand_by_without_the_state_directory();

	/* The next test has the last one. */
	ck_assert_uint_eq(json_object_size(seen_alerts) + 1, json_array_size(read_rules()));
	prometheus_stop(prometheus);
}
END_TEST

START_TEST(a_hung_state_disk_raises_its_alert_and_does_not_hold_up_the_page)
{
	struct medium pool = medium_make(MERGERFS);

	pool.options = ",cache.files=partial";
	medium_mount(&pool, "/run/pool");
	strcpy(server.state, "/run/pool/state");
	serve_exports(SRV OPEN, WORDS("--metrics", PAGE_ADDRESS));

	pid_t prometheus = start_prometheus();

	expect_no_other_alert();
	must(kill(pool_daemon, SIGSTOP));
	await_alert("ShardnfsStateDiskHung");
	must(kill(pool_daemon, SIGCONT));
	await_end_of("ShardnfsStateDiskHung");
	prometheus_stop(prometheus);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("monitoring", &tests);

	test_needs_program("prometheus");
	test_needs_program("openssl");
	test_needs_filesystems();
	tcase_add_test(tests, every_query_of_the_dashboard_has_data);
	tcase_add_test(tests, each_alert_comes_with_its_cause_and_not_before);
	tcase_add_test(tests, a_hung_state_disk_raises_its_alert_and_does_not_hold_up_the_page);
	return suite;
}
