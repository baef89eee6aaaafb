#include "tests/tls/wire/suite.h"

#include <stdio.h>

const struct certificate *home;
const struct certificate *own;
const struct certificate *laptop;
const struct certificate *desktop;

const struct upgrade *upgrade_for(enum way way)
{
	const struct certificate *shown[WAYS] = { [AS_LAPTOP] = laptop, [AS_DESKTOP] = desktop };

	return way == IN_THE_CLEAR ? NULL : WITH_TLS(.shown = shown[way]);
}

struct client dial_by(enum way way)
{
	return dial((struct route){ .upgrade = upgrade_for(way) });
}

struct client dial_showing(const struct certificate *shown)
{
	return dial((struct route){ .upgrade = WITH_TLS(.shown = shown) });
}

void call_by(enum way way)
{
	client = dial_by(way);
}

const char *tls_path(const char *name)
{
	return keep_text("%s/tls/%s", server.state, name);
}

void save_tls_file(const char *name, const char *text)
{
	if (!local_exists(tls_path("")))
		local_directory(tls_path(""), 0700);
	local_file(tls_path("new"), text, 0600);
	must(rename(tls_path("new"), tls_path(name)));
}

void save_server_files(const struct certificate *certificate)
{
	save_tls_file("server-key.pem", certificate->key);
	save_tls_file("server.pem", certificate->chain);
}

void remove_tls_files(void)
{
	program_run(WORDS("rm", "-r", tls_path("")));
}

void serve_everyone(const char *const *flags)
{
	serve_exports(SRV EVERYONE, flags);
	enter(SRV);
	file = new_file("file", "text", 0666);
}

bool is_admitted(const struct certificate *shown)
{
	struct client asker = dial_by(IN_THE_CLEAR);
	bool admitted = tls_try(&asker, (struct tls_options){ .shown = shown });

	rpc_close(&asker);
	return admitted;
}

int64_t tls_statistic(const char *name)
{
	return daemon_statistic(&server, keep_text("tls.%s", name));
}

static void make_certificates(void)
{
	sandbox_mount_tmpfs(server.state, "mode=700"); /* nothing here depends on a disk */
	home = CERTIFY(NULL, "Home", .purpose = FOR_SIGNING);
	own = CERTIFY(home, "server", WORDS("server.test"), FOR_SERVERS);
	laptop = CERTIFY(home, "laptop");
	desktop = CERTIFY(home, "desktop");
	save_tls_file("ca.pem", home->pem);
	save_server_files(own);
	faulty_use(&server);
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("tls", &tests);

	tcase_add_checked_fixture(tests, make_certificates, NULL);
	add_probe_tests(tests);
	add_handshake_tests(tests);
	add_half_open_tests(tests);
	add_record_tests(tests);
	add_export_tests(tests);
	add_name_tests(tests);
	add_retry_tests(tests);
	add_version4_tests(tests);
	add_file_tests(tests);
	add_reload_tests(tests);
	return suite;
}
