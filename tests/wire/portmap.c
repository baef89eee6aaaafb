/* The daemon's own portmapper (RFC 1833). */
#include <netinet/in.h>
#include <string.h>

#include "tests/support/wire/wire.h"

enum {
	PORTMAP_PORT = 111,
	UNKNOWN_PROGRAM = 200000,
	/* Versions 3 and 4 number their first procedures as version 2 does. */
	GETADDR = PMAP2_GETPORT,
	GETTIME = 6,
	GETVERSADDR = 9,
	LOCK_PROGRAM = 100021,
};

static struct client portmapper;

static void serve_with_portmapper(struct route route)
{
	serve(WORDS("--portmap", "auto"));
	route.port = PORTMAP_PORT;
	portmapper = dial(route);
}

static struct call mapping_call(uint32_t procedure, uint32_t program, uint32_t version,
				uint32_t protocol)
{
	struct call call = rpc_call(PMAP_PROGRAM, PMAP_V2, procedure);

	put_u32(&call.arguments, program);
	put_u32(&call.arguments, version);
	put_u32(&call.arguments, protocol);
	put_u32(&call.arguments, 9);
	return call;
}

static uint32_t number_from(struct call call)
{
	struct xdr results = rpc_results(rpc_ask(&portmapper, call));
	uint32_t number = get_u32(&results);

	get_end(&results);
	return number;
}

static uint32_t port_of(uint32_t program, uint32_t version, uint32_t protocol)
{
	return number_from(mapping_call(PMAP2_GETPORT, program, version, protocol));
}

static struct call with_binding(struct call call, uint32_t program, uint32_t version,
				const char *netid, const char *address)
{
	put_u32(&call.arguments, program);
	put_u32(&call.arguments, version);
	put_text(&call.arguments, netid);
	put_text(&call.arguments, address);
	put_text(&call.arguments, "");
	return call;
}

static const char *address_from(struct call call, uint32_t program, uint32_t version,
				const char *netid)
{
	struct xdr results =
		rpc_results(rpc_ask(&portmapper, with_binding(call, program, version, netid, "")));
	const char *address = get_text(&results);

	get_end(&results);
	return address;
}

static const char *universal_address(const char *host)
{
	return keep_text("%s.%u.%u", host, server.port >> 8, server.port & 0xff);
}

static const char *dump(uint32_t version)
{
	struct xdr list =
		rpc_results(rpc_ask(&portmapper, rpc_call(PMAP_PROGRAM, version, PMAP2_DUMP)));
	const char *lines = "";

	while (get_bool(&list)) {
		for (int number = 0; number < (version == PMAP_V2 ? 4 : 2); number++)
			lines = keep_text("%s%u ", lines, get_u32(&list));
		for (int text = 0; text < (version == PMAP_V2 ? 0 : 3); text++)
			lines = keep_text("%s%s ", lines, get_text(&list));
	}
	get_end(&list);
	return lines;
}

START_TEST(getport_names_the_port_of_what_is_served)
{
	serve_with_portmapper((struct route){ .udp = _i });
	ck_assert_uint_eq(port_of(NFS_PROGRAM, NFS_V3, IPPROTO_TCP), server.port);
	ck_assert_uint_eq(port_of(NFS_PROGRAM, NFS_V3, IPPROTO_UDP), server.port);
	ck_assert_uint_eq(port_of(MOUNT_PROGRAM, MOUNT_V3, IPPROTO_TCP), server.port);
	ck_assert_uint_eq(port_of(MOUNT_PROGRAM, MOUNT_V3, IPPROTO_UDP), server.port);
	ck_assert_uint_eq(port_of(PMAP_PROGRAM, PMAP_V2, IPPROTO_UDP), PORTMAP_PORT);
	ck_assert_uint_eq(port_of(UNKNOWN_PROGRAM, 1, IPPROTO_TCP), 0);
	ck_assert_uint_eq(port_of(NFS_PROGRAM, NFS_V3, IPPROTO_SCTP), 0);
}
END_TEST

START_TEST(a_transport_that_is_not_served_is_not_announced)
{
	serve(WORDS("--portmap", "builtin", "--tcp"));
	portmapper = dial((struct route){ .port = PORTMAP_PORT });
	ck_assert_uint_eq(port_of(NFS_PROGRAM, NFS_V3, IPPROTO_TCP), server.port);
	ck_assert_uint_eq(port_of(NFS_PROGRAM, NFS_V3, IPPROTO_UDP), 0);
}
END_TEST

static const struct {
	struct route route;
	const char *netid;
} transports[] = {
	{ { .to = "127.0.0.1" }, "tcp" },
	{ { .to = "127.0.0.1", .udp = true }, "udp" },
	{ { .to = "::1" }, "tcp6" },
	{ { .to = "::1", .udp = true }, "udp6" },
};

START_TEST(getaddr_names_the_address_that_was_asked)
{
	const char *netid = transports[_i].netid;

	serve_with_portmapper(transports[_i].route);

	const char *here = universal_address(transports[_i].route.to);
	struct call exact = rpc_call(PMAP_PROGRAM, 4, GETVERSADDR);

	for (uint32_t version = 3; version <= 4; version++) {
		struct call call = rpc_call(PMAP_PROGRAM, version, GETADDR);

		ck_assert_str_eq(address_from(call, NFS_PROGRAM, NFS_V3, netid), here);
		ck_assert_str_eq(address_from(call, MOUNT_PROGRAM, MOUNT_V3, netid), here);
		ck_assert_str_eq(address_from(call, UNKNOWN_PROGRAM, 1, netid), "");
	}
	ck_assert_str_eq(address_from(exact, NFS_PROGRAM, NFS_V3, netid), here);
	ck_assert_str_eq(address_from(exact, NFS_PROGRAM, 4, netid), netid[0] == 't' ? here : "");
	ck_assert_str_eq(address_from(exact, NFS_PROGRAM, 5, netid), "");
}
END_TEST

START_TEST(dump_lists_every_service)
{
	serve_with_portmapper((struct route){ 0 });
	ck_assert(strstr(dump(2), keep_text("100003 3 6 %u ", server.port)));
	ck_assert(strstr(dump(2), keep_text("100005 3 17 %u ", server.port)));
	ck_assert(strstr(dump(2), "100000 2 6 111 "));
	for (uint32_t version = 3; version <= 4; version++) {
		const char *all = dump(version);

		ck_assert(strstr(all, keep_text("%s ", universal_address(""))));
		ck_assert(strstr(all, "100000 4 tcp "));
		for (int i = 0; i < COUNT_OF(transports); i++) {
			ck_assert(strstr(all, keep_text("100003 3 %s ", transports[i].netid)));
			ck_assert(strstr(all, keep_text("100005 3 %s ", transports[i].netid)));
		}
	}
}
END_TEST

START_TEST(versions_2_to_4_are_served)
{
	serve_with_portmapper((struct route){ .udp = true });
	for (uint32_t version = 2; version <= 4; version++)
		rpc_results(rpc_ask(&portmapper, rpc_call(PMAP_PROGRAM, version, PMAP2_NULL)));

	struct reply reply = rpc_ask(&portmapper, rpc_call(PMAP_PROGRAM, 5, PMAP2_NULL));
	time_t asked = time(NULL);

	ck_assert_uint_eq(reply.status, PROG_MISMATCH);
	ck_assert_uint_eq(get_u32(&reply.message), 2);
	ck_assert_uint_eq(get_u32(&reply.message), 4);

	time_t told = number_from(rpc_call(PMAP_PROGRAM, 3, GETTIME));

	ck_assert(told >= asked && told <= time(NULL) + 1);
}
END_TEST

START_TEST(no_user_can_take_the_place_of_nfs)
{
	serve_with_portmapper((struct route){ 0 });
	ck_assert(!number_from(mapping_call(PMAP2_UNSET, NFS_PROGRAM, NFS_V3, IPPROTO_TCP)));
	ck_assert(!number_from(mapping_call(PMAP2_SET, NFS_PROGRAM, NFS_V3, IPPROTO_TCP)));
	ck_assert_uint_eq(port_of(NFS_PROGRAM, NFS_V3, IPPROTO_TCP), server.port);
}
END_TEST

/* SET or UNSET of port 9 for UNKNOWN_PROGRAM on TCP. */
static bool changes(uint32_t version, uint32_t procedure)
{
	if (version == PMAP_V2)
		return number_from(mapping_call(procedure, UNKNOWN_PROGRAM, 1, IPPROTO_TCP));
	return number_from(with_binding(rpc_call(PMAP_PROGRAM, version, procedure), UNKNOWN_PROGRAM,
					1, "tcp", "0.0.0.0.0.9"));
}

START_TEST(only_this_machine_sets_and_unsets)
{
	sandbox_add_address("192.0.2.1/32");
	serve_with_portmapper((struct route){ .udp = _i });

	struct client local = portmapper;
	struct client other = dial((struct route){
		.from = "192.0.2.1", .from_port = RESERVED_PORT, .port = PORTMAP_PORT, .udp = _i });

	for (uint32_t version = 2; version <= 4; version++) {
		for (uint32_t procedure = PMAP2_SET; procedure <= PMAP2_UNSET; procedure++) {
			uint32_t before = procedure == PMAP2_SET ? 0 : 9;

			portmapper = other;
			ck_assert(!changes(version, procedure));
			ck_assert_uint_eq(port_of(UNKNOWN_PROGRAM, 1, IPPROTO_TCP), before);
			portmapper = local;
			ck_assert(changes(version, procedure));
			ck_assert_uint_eq(port_of(UNKNOWN_PROGRAM, 1, IPPROTO_TCP), 9 - before);
		}
	}
	wait_until(strstr(daemon_log(&server), "refused 192.0.2.1: only this machine"));
}
END_TEST

START_TEST(the_log_says_why_the_hosts_lockd_is_refused)
{
	serve_with_portmapper((struct route){ 0 });
	ck_assert(!number_from(mapping_call(PMAP2_SET, LOCK_PROGRAM, 1, IPPROTO_UDP)));
	wait_until(strstr(daemon_log(&server), "lockd cannot start"));
}
END_TEST

static struct call indirect_call(uint32_t portmap_version, uint32_t program, uint32_t procedure)
{
	struct call call = rpc_call(PMAP_PROGRAM, portmap_version, PMAP2_CALLIT);

	put_u32(&call.arguments, program);
	put_u32(&call.arguments, 2);
	put_u32(&call.arguments, procedure);
	put_text(&call.arguments, "");
	return call;
}

/* The portmapper answers in order, so a reply to either of the first two would come first. */
START_TEST(an_indirect_call_is_answered_only_for_null)
{
	serve_with_portmapper((struct route){ .udp = true });
	rpc_send(&portmapper, indirect_call(_i, MOUNT_PROGRAM, MOUNT3_EXPORT));
	rpc_send(&portmapper, indirect_call(_i, UNKNOWN_PROGRAM, MOUNT3_NULL));

	struct xdr results =
		rpc_results(rpc_ask(&portmapper, indirect_call(_i, MOUNT_PROGRAM, MOUNT3_NULL)));

	if (_i == PMAP_V2)
		ck_assert_uint_eq(get_u32(&results), server.port);
	else
		ck_assert_str_eq(get_text(&results), universal_address("127.0.0.1"));
	ck_assert_uint_eq(get_opaque(&results).length, 0);
	get_end(&results);
}
END_TEST

START_TEST(portmap_off_leaves_the_port_alone)
{
	serve(WORDS("--portmap", "off"));
	ck_assert(!rpc_can_connect((struct route){ .port = PORTMAP_PORT }));
	ck_assert(!rpc_can_connect((struct route){ .port = PORTMAP_PORT, .udp = true }));
}
END_TEST

START_TEST(unset_of_version_2_leaves_ipv6_alone)
{
	serve_with_portmapper((struct route){ 0 });
	for (int i = 0; i < COUNT_OF(transports); i++) {
		struct call set = rpc_call(PMAP_PROGRAM, 3, PMAP2_SET);

		put_u32(&set.arguments, UNKNOWN_PROGRAM);
		put_u32(&set.arguments, 1);
		put_text(&set.arguments, transports[i].netid);
		put_text(&set.arguments, universal_address(transports[i].route.to));
		put_text(&set.arguments, "");
		ck_assert(number_from(set));
	}
	ck_assert(number_from(mapping_call(PMAP2_UNSET, UNKNOWN_PROGRAM, 1, IPPROTO_TCP)));
	for (int i = 0; i < COUNT_OF(transports); i++) {
		const char *netid = transports[i].netid;
		bool is_left = strstr(dump(3), keep_text("%d 1 %s ", UNKNOWN_PROGRAM, netid));

		ck_assert_msg(is_left == (strchr(netid, '6') != NULL), "%s is wrong", netid);
	}
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("portmap", &tests);

	tcase_add_loop_test(tests, getport_names_the_port_of_what_is_served, 0, 2);
	tcase_add_test(tests, a_transport_that_is_not_served_is_not_announced);
	tcase_add_loop_test(tests, getaddr_names_the_address_that_was_asked, 0,
			    COUNT_OF(transports));
	tcase_add_test(tests, dump_lists_every_service);
	tcase_add_test(tests, versions_2_to_4_are_served);
	tcase_add_test(tests, no_user_can_take_the_place_of_nfs);
	tcase_add_loop_test(tests, only_this_machine_sets_and_unsets, 0, 2);
	tcase_add_test(tests, the_log_says_why_the_hosts_lockd_is_refused);
	tcase_add_loop_test(tests, an_indirect_call_is_answered_only_for_null, 2, 5);
	tcase_add_test(tests, unset_of_version_2_leaves_ipv6_alone);
	tcase_add_test(tests, portmap_off_leaves_the_port_alone);
	return suite;
}
