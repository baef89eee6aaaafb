#include "tests/kerberos/suite.h"

#include <stdio.h>
#include <stdlib.h>

void install_keytab(const char *source)
{
	size_t size;
	const char *keys = local_contents(source, &size);

	local_data(KEYTAB ".new", keys, size, 0600);
	must(rename(KEYTAB ".new", KEYTAB));
}

void append_to(const char *path, const char *text)
{
	local_file(path, keep_text("%s%s", local_contents(path, NULL), text), 0644);
}

void serve_any_flavor(const char *const *flags)
{
	serve_exports(SRV ANY_FLAVOR, flags);
	enter(SRV);
	file = new_file("file", "text", 0666);
}

struct gss_context *log_in(const char *principal, enum gss_service service)
{
	struct gss_context *context = gss_establish(&client, TICKET(principal), service);

	client.identity = gss_identity(context);
	return context;
}

struct client dial_as(const char *principal, enum gss_service service)
{
	struct client made = dial((struct route){ 0 });

	made.identity = gss_identity(gss_establish(&made, TICKET(principal), service));
	return made;
}

uint32_t auth_error_of(struct call call)
{
	struct reply reply = rpc_ask(&client, call);

	return reply.denied ? rpc_auth_error(reply) : 0;
}

struct client expect_dropped(struct xdr message, bool udp)
{
	struct client sender = dial((struct route){ .from = ANN, .udp = udp });
	int64_t before = gss_statistic("discarded");

	rpc_send_message(&sender, message);
	wait_until(gss_statistic("discarded") == before + 1 || rpc_has_input(&sender));
	rpc_ping(&sender);
	return sender;
}

int64_t gss_statistic(const char *name)
{
	return daemon_statistic(&server, keep_text("gss.%s", name));
}

static void make_files(void)
{
	sandbox_mount_tmpfs(server.state, "mode=700"); /* nothing here depends on a disk */
	local_file("/etc/passwd",
		   "root:x:0:0::/:/bin/sh\nalice:x:1001:1001::/:/bin/sh\n"
		   "bob:x:1002:1002::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n",
		   0644);
	local_file("/etc/group",
		   "root:x:0:\nalice:x:1001:\nbob:x:1002:\nstaff:x:2000:alice\nnogroup:x:65534:\n",
		   0644);
	local_file("/etc/idmapd.conf", "[General]\nDomain = " DOMAIN "\n", 0644);
	install_keytab(keytab_of(SERVICE));
	must(unsetenv("KRB5_KTNAME"));
	faulty_use(&server);
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = box_suite("kerberos", &tests);

	test_needs_program("krb5kdc");
	test_needs_program("kadmin.local");
	tcase_add_unchecked_fixture(tests, realm_start, realm_stop);
	tcase_add_checked_fixture(tests, make_files, NULL);
	add_call_tests(tests);
	add_window_tests(tests);
	add_context_tests(tests);
	add_keytab_tests(tests);
	add_user_tests(tests);
	add_export_tests(tests);
	add_retry_tests(tests);
	add_state_tests(tests);
	return suite;
}
