/* Addresses as values. Nothing is sent to any of them. */
#include <arpa/inet.h>
#include <net/if.h>

#include "server/base/address.h"
#include "tests/unit/base/base.h"

static const struct {
	const char *text;
	const char *shown;
	bool v4;
	bool any;
	bool loopback;
} addresses[] = {
	{ "192.0.2.1", "192.0.2.1", .v4 = true },
	{ "::ffff:192.0.2.1", "192.0.2.1", .v4 = true },
	{ "127.9.9.9", "127.9.9.9", .v4 = true, .loopback = true },
	{ "0.0.0.0", "0.0.0.0", .v4 = true, .any = true },
	{ "2001:DB8:0::7f00:1", "2001:db8::7f00:1", .v4 = false },
	{ "::1", "::1", .loopback = true },
	{ "::", "::", .any = true },
};

START_TEST(an_address_is_the_same_through_text_and_sockets)
{
	union socket_address socket;
	struct address address;

	ck_assert(address_parse(addresses[_i].text, &address));
	ck_assert_int_eq(address_is_v4(&address), addresses[_i].v4);
	ck_assert_int_eq(address_is_any(&address), addresses[_i].any);
	ck_assert_int_eq(address_is_loopback(&address), addresses[_i].loopback);

	address.port = 2049;
	ck_assert_uint_eq(address_to_socket(&address, &socket),
			  addresses[_i].v4 ? sizeof(socket.v4) : sizeof(socket.v6));
	ck_assert_uint_eq(ntohs(addresses[_i].v4 ? socket.v4.sin_port : socket.v6.sin6_port), 2049);

	struct address back = address_from_socket(&socket.any);
	struct address_text shown = address_show(&back);

	ck_assert(address_same_host(&back, &address) && back.port == 2049);
	ck_assert_str_eq(shown.text, addresses[_i].shown);
}
END_TEST

START_TEST(only_numeric_addresses_parse)
{
	static const char *const bad[] = {
		"",
		"localhost",
		"192.0.2",
		"192.0.2.256",
		"192.0.2.1:1",
		"[::1]",
		"192.0.2.1%lo",
		"::1 ",
		"fe80::1%",
		"%lo",
		"fe80::1%absent",
		"192.0.2.0/24",
		"0000:0000:0000:0000:0000:ffff:192.100.100.1000",
	};
	struct address address;

	for (size_t i = 0; i < COUNT_OF(bad); i++)
		ck_assert_msg(!address_parse(bad[i], &address), "took \"%s\"", bad[i]);
}
END_TEST

START_TEST(a_link_local_address_keeps_its_interface)
{
	union socket_address socket;
	struct address address;

	ck_assert(address_parse("fe80::1%lo", &address));
	address_to_socket(&address, &socket);
	ck_assert_uint_eq(address_from_socket(&socket.any).scope, if_nametoindex("lo"));
}
END_TEST

START_TEST(the_port_is_no_part_of_the_host)
{
	struct address reserved = address_loopback(true, 1023);
	struct address high = address_loopback(true, 1024);
	struct address v6 = address_loopback(false, 1024);

	ck_assert(address_same_host(&reserved, &high) && !address_same_host(&high, &v6));
	ck_assert(address_is_loopback(&high) && address_is_loopback(&v6));
	ck_assert(address_is_reserved_port(&reserved) && !address_is_reserved_port(&high));
}
END_TEST

void add_address_tests(Suite *suite)
{
	TCase *tests = test_case(suite, "address");

	add_for_each(tests, an_address_is_the_same_through_text_and_sockets, addresses);
	tcase_add_test(tests, only_numeric_addresses_parse);
	tcase_add_test(tests, a_link_local_address_keeps_its_interface);
	tcase_add_test(tests, the_port_is_no_part_of_the_host);
}
