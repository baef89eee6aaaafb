/* What the log says when a client asks for a version of NFS that is switched off. */
#include <netinet/in.h>
#include <string.h>

#include "tests/support/box/box.h"
#include "tests/support/wire/nfs4.h"

#define ASKER "127.0.0.7"

enum {
	PORTMAP_PORT = 111,
	GETADDR = 3,
	GETVERSADDR = 9,
	GETADDRLIST = 11,
};

enum way {
	BY_TCP,
	BY_UDP,
	BY_GETPORT,
	BY_GETADDR,
	BY_GETVERSADDR,
	BY_GETADDRLIST,
	WAYS,
};

static void serve_versions(const char *versions)
{
	daemon_start(&server, WORDS("--portmap", "builtin", "--nfs-versions", versions));
}

static struct reply ask(struct route route, struct call call)
{
	route.from = route.from ? route.from : ASKER;

	struct client asker = dial(route);
	struct reply reply = rpc_ask(&asker, call);

	rpc_close(&asker);
	return reply;
}

static struct call mapping_call(uint32_t procedure, uint32_t program, uint32_t version)
{
	struct call call = rpc_call(PMAP_PROGRAM, PMAP_V2, procedure);

	put_u32(&call.arguments, program);
	put_u32(&call.arguments, version);
	put_u32(&call.arguments, IPPROTO_UDP);
	put_u32(&call.arguments, 9);
	return call;
}

static struct call binding_call(uint32_t procedure, uint32_t program, uint32_t version)
{
	struct call call = rpc_call(PMAP_PROGRAM, 4, procedure);

	put_u32(&call.arguments, program);
	put_u32(&call.arguments, version);
	put_text(&call.arguments, "tcp");
	put_text(&call.arguments, "");
	put_text(&call.arguments, "");
	return call;
}

static void ask_for(enum way way, uint32_t program, uint32_t version)
{
	static const uint32_t procedures[WAYS] = { [BY_GETADDR] = GETADDR,
						   [BY_GETVERSADDR] = GETVERSADDR,
						   [BY_GETADDRLIST] = GETADDRLIST };
	struct route portmapper = { .port = PORTMAP_PORT };

	if (way == BY_TCP || way == BY_UDP)
		ask((struct route){ .udp = way == BY_UDP }, rpc_call(program, version, 0));
	else if (way == BY_GETPORT)
		rpc_results(ask(portmapper, mapping_call(PMAP2_GETPORT, program, version)));
	else
		rpc_results(ask(portmapper, binding_call(procedures[way], program, version)));
}

static void ask_for_minor(uint32_t minor)
{
	ask((struct route){ 0 }, nfs4_compound(minor, OPS(op_plain(OP_PUTROOTFH))));
}

static void ask_mountd(uint32_t version, uint32_t procedure)
{
	struct call call =
		mount3_call(procedure, procedure == MOUNT3_MNT ? server.directory : NULL);

	call.version = version;
	rpc_results(ask((struct route){ .from = "127.0.0.1" }, call));
}

static void expect_silence(void)
{
	ck_assert_int_eq(times_logged("asked for"), 0);
}

/* The whole line, which shows that it is no warning. */
static void expect_line(const char *asker, const char *version, const char *aside, const char *best)
{
	const char *line = keep_text(
		"shardnfsd: %s asked for NFS version %s, which is switched off%s: if its mount "
		"fails, add %s to nfs-versions and restart, or mount with vers=%s\n",
		asker, version, aside, version, best);

	expect_logged_once(line);
}

static const struct {
	const char *served;
	uint32_t asked;
	const char *aside;
	const char *best;
} majors[] = {
	{ "3,4", 2, "", "4.2" },
	{ "4.0,4.1", 3, "", "4.1" }, /* over UDP this gets PROG_UNAVAIL, and no port */
	{ "2,4", 3, "", "4.2" },
	{ "2,3", 4, " (a plain mount goes on to 3)", "3" },
	{ "2", 4, "", "2" },
};

START_TEST(each_way_of_asking_is_logged_once)
{
	int row = _i / WAYS;

	serve_versions(majors[row].served);
	ask_for(_i % WAYS, NFS_PROGRAM, majors[row].asked);
	expect_line(ASKER, keep_text("%u", majors[row].asked), majors[row].aside, majors[row].best);
	for (enum way way = 0; way < WAYS; way++)
		ask_for(way, NFS_PROGRAM, majors[row].asked);
	expect_logged_once("asked for");
}
END_TEST

START_TEST(each_client_and_minor_version_gets_its_line)
{
	serve_versions("3,4.1");
	ask_for_minor(1);
	ask_for_minor(3);
	ask_for_minor(UINT32_MAX);
	ask_for(BY_UDP, NFS_PROGRAM, 4);
	expect_silence();
	ask_for_minor(2);
	ask_for_minor(2);
	ask_for_minor(0);
	ask((struct route){ .from = "::1", .to = "::1" },
	    nfs4_compound(0, OPS(op_plain(OP_PUTROOTFH))));
	expect_line(ASKER, "4.2", " (a plain mount goes on to 4.1)", "4.1");
	expect_line(ASKER, "4.0", "", "4.1");
	expect_line("::1", "4.0", "", "4.1");
}
END_TEST

START_TEST(mnt_is_logged_but_not_what_showmount_asks)
{
	serve_versions("4");
	ask_mountd((uint32_t)_i, MOUNT3_NULL);
	ask_mountd((uint32_t)_i, MOUNT3_EXPORT);
	ask_mountd((uint32_t)_i, MOUNT3_DUMP);
	expect_silence();
	ask_mountd((uint32_t)_i, MOUNT3_MNT);
	expect_line("127.0.0.1", _i == 3 ? "3" : "2", "", "4.2");
}
END_TEST

/* Media players use old versions of MOUNT with NFSv3. */
START_TEST(mnt_is_not_logged_if_its_handle_can_be_used)
{
	serve_versions(_i ? "3" : "2");
	for (uint32_t version = 1; version <= (_i ? 3 : 2); version++)
		ask_mountd(version, MOUNT3_MNT);
	expect_silence();
}
END_TEST

/* rpcinfo asks for version 0 to learn the range. */
START_TEST(other_versions_and_programs_are_not_logged)
{
	serve_versions("3");
	for (enum way way = 0; way < WAYS; way++) {
		ask_for(way, NFS_PROGRAM, 0);
		ask_for(way, NFS_PROGRAM, 1);
		ask_for(way, NFS_PROGRAM, 3);
		ask_for(way, NFS_PROGRAM, 5);
		ask_for(way, NFS_PROGRAM, UINT32_MAX);
		ask_for(way, MOUNT_PROGRAM, 4);
		ask_for(way, 200000, 2);
	}
	expect_silence();
}
END_TEST

START_TEST(a_version_that_another_server_has_registered_is_not_logged)
{
	serve_versions("4");
	ask((struct route){ .port = PORTMAP_PORT }, mapping_call(PMAP2_SET, NFS_PROGRAM, 3));
	ask_for(BY_GETPORT, NFS_PROGRAM, 3);
	expect_silence();
}
END_TEST

START_TEST(without_tcp_version_4_is_neither_blamed_nor_advised)
{
	daemon_start(&server, WORDS("--udp", "--nfs-versions", "3,4"));
	ask_for(BY_UDP, NFS_PROGRAM, 4);
	expect_silence();
	ask_for(BY_UDP, NFS_PROGRAM, 2);
	expect_line(ASKER, "2", "", "3");
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("versions", &tests);

	tcase_add_loop_test(tests, each_way_of_asking_is_logged_once, 0, COUNT_OF(majors) * WAYS);
	tcase_add_test(tests, each_client_and_minor_version_gets_its_line);
	tcase_add_loop_test(tests, mnt_is_logged_but_not_what_showmount_asks, 1, 4);
	tcase_add_loop_test(tests, mnt_is_not_logged_if_its_handle_can_be_used, 0, 2);
	tcase_add_test(tests, other_versions_and_programs_are_not_logged);
	tcase_add_test(tests, a_version_that_another_server_has_registered_is_not_logged);
	tcase_add_test(tests, without_tcp_version_4_is_neither_blamed_nor_advised);
	return suite;
}
