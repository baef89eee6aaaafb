/* The real resolver and the real interfaces, in namespaces from which no query can get out. */
#include <arpa/inet.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "server/exports/audit.h"
#include "server/exports/clients/names.h"
#include "tests/unit/exports/fixture.h"

/* Also hides /run, because a caching daemon's socket there would forward queries. */
static void use_private_name_files(void)
{
	ck_assert_int_eq(unshare(CLONE_NEWNS), 0);
	ck_assert_int_eq(mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL), 0);
	ck_assert_int_eq(mount("none", "/run", "tmpfs", 0, NULL), 0);
	ck_assert_int_eq(mount("none", "/etc", "tmpfs", 0, NULL), 0);
	put_file("/etc", "nsswitch.conf", "hosts: files\nnetgroup: files\n");
	put_file("/etc", "hosts", "203.0.113.1 ash.home.test\n2001:db8::2 elm.home.test\n");
	put_file("/etc", "netgroup", "staff (ash.home.test,,) (203.0.113.9,,)\nall staff\nidle\n");
	export_names_use(&export_system_resolver);
}

START_TEST(the_system_resolver_answers)
{
	use_private_name_files();
	given("/host elm.home.test gone.test\n/wild *.home.test\n/group @all @idle\n");
	ck_assert_str_eq(matched_client("/host", "2001:db8::2"), "elm.home.test");
	ck_assert_str_eq(matched_client("/host", "203.0.113.1"), "no one");
	ck_assert_str_eq(matched_client("/wild", "203.0.113.1"), "*.home.test");
	ck_assert_str_eq(matched_client("/wild", "2001:db8::2"), "*.home.test");
	ck_assert_str_eq(matched_client("/wild", "203.0.113.9"), "no one");
	ck_assert_str_eq(matched_client("/group", "203.0.113.1"), "@all");
	ck_assert_str_eq(matched_client("/group", "203.0.113.9"), "@all");
	ck_assert_str_eq(matched_client("/group", "2001:db8::2"), "no one");

	export_table_audit(table, NULL, &diagnostics);
	ck_assert_uint_eq(diagnostics.count, 2);
	assert_has_text(diagnostics_text(), "`gone.test`");
	assert_has_text(diagnostics_text(), "`idle`");
}
END_TEST

static void configure(unsigned long command, struct ifreq request, const char *interface)
{
	int control = socket(AF_INET, SOCK_DGRAM, 0);

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	ck_assert_int_eq(ioctl(control, command, &request), 0);
	close(control);
}

static struct ifreq with_address(const char *text)
{
	union socket_address address = { .v4.sin_family = AF_INET };

	ck_assert_int_eq(inet_pton(AF_INET, text, &address.v4.sin_addr), 1);
	return (struct ifreq){ .ifr_addr = address.any };
}

static void attach(const char *interface, const char *address, const char *mask)
{
	configure(SIOCSIFADDR, with_address(address), interface);
	configure(SIOCSIFNETMASK, with_address(mask), interface);
}

static const char *lan_grants(void)
{
	char *problem = NULL;

	forget_table();
	table = export_table_for_directories((char *[]){ "/a" }, 1, (char *[]){ "lan" }, 1, NULL,
					     &problem);
	ck_assert_pstr_eq(problem, NULL);
	return grants();
}

START_TEST(lan_is_the_attached_networks_and_this_machine)
{
	ck_assert_int_eq(unshare(CLONE_NEWNET), 0);
	attach("lo:1", "203.0.113.70", "255.255.255.192");
	attach("lo:2", "198.51.100.9", "0.0.0.0");
	ck_assert_str_eq(lan_grants(), "/a localhost ro;");

	configure(SIOCSIFFLAGS, (struct ifreq){ .ifr_flags = IFF_UP }, "lo");
	ck_assert_str_eq(lan_grants(),
			 "/a localhost ro;/a 203.0.113.64/26 ro;/a 198.51.100.9/32 ro;");
}
END_TEST

Suite *test_suite(void)
{
	test_needs(unshare(CLONE_NEWNET) == 0, "root, to make namespaces");

	Suite *suite = suite_create("exports system");
	TCase *real = exports_case(suite, "real");

	tcase_add_test(real, the_system_resolver_answers);
	tcase_add_test(real, lan_is_the_attached_networks_and_this_machine);
	return suite;
}
