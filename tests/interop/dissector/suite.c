/* tshark, which shares no code with the daemon or the tests, reads every procedure's messages. */
#include <string.h>

#include "tests/interop/dissector/capture.h"
#include "tests/interop/dissector/every_call.h"
#include "tests/support/wire/nlm.h"
#include "tests/support/wire/wire.h"

/* The daemon's address is the one at which no client machine listens. */
#define DAEMON "127.0.0.1"
#define FAULTY \
	"(_ws.malformed || _ws.expert.group == \"Malformed\" || _ws.expert.group == \"Protocol\")"

enum {
	PROCEDURE_LIMIT = 32, /* beyond any protocol's last */
	PROCEDURES_SERVED = 169,
};

struct procedure {
	uint32_t program, version, number;
};

static struct procedure served[2 * PROCEDURES_SERVED];
static int served_count;

static const struct client *client_for(uint32_t program, const struct client *portmapper)
{
	return program == PMAP_PROGRAM ? portmapper : &client;
}

/* The daemon is asked, so that a procedure which it gains cannot be left out of the capture. */
static void find_procedures(const struct client *portmapper)
{
	struct xdr list =
		rpc_results(rpc_ask(portmapper, rpc_call(PMAP_PROGRAM, PMAP_V2, PMAP2_DUMP)));

	while (get_bool(&list)) {
		uint32_t program = get_u32(&list);
		uint32_t version = get_u32(&list);
		bool udp = get_u32(&list) == IPPROTO_UDP;

		get_u32(&list);
		for (uint32_t number = 0; udp && number < PROCEDURE_LIMIT; number++)
			if (rpc_ask(client_for(program, portmapper),
				    rpc_call(program, version, number))
				    .status != PROC_UNAVAIL)
				served[served_count++] =
					(struct procedure){ program, version, number };
	}
	ck_assert_int_eq(served_count, PROCEDURES_SERVED);
}

static struct machine *listening(const char *name, const char *address, bool udp)
{
	struct machine *machine = machine_new(name, (struct route){ .from = address, .udp = udp });

	machine_listen(machine);
	return machine;
}

static void call_everything(const struct client *portmapper, bool udp)
{
	struct machine *holder = listening("holder", "127.0.0.2", udp);
	struct machine *waiter = listening("waiter", "127.0.0.3", udp);

	for (const struct procedure *each = served; each < served + served_count; each++)
		if (each->number == 0)
			rpc_results(rpc_ask(client_for(each->program, portmapper),
					    rpc_call(each->program, each->version, 0)));
	call_every_nfs2();
	call_every_nfs3();
	for (uint32_t version = 1; version <= 2; version++) {
		call_every_nfsacl(version + 1);
		call_every_rquota(version);
	}
	for (uint32_t version = 1; version <= 4; version++) {
		if (version != 4)
			call_every_mount(version);
		if (version != 1)
			call_every_portmap(portmapper, version);
		if (version != 2)
			call_every_nlm(holder, waiter, version);
	}
	call_every_nsm(holder);
}

/* An empty `sender` stands for any. */
static void expect_seen(const char *seen, const char *sender, int type, struct procedure which)
{
	const char *line = keep_text("%s %d %u %u %u\n", sender, type, which.program, which.version,
				     which.number);

	require(strstr(seen, line), "the capture lacks %s", line);
}

static bool is_message(struct procedure which)
{
	return which.program == NLM_PROGRAM && which.number >= NLM4_TEST_MSG &&
	       which.number <= NLM4_GRANT_MSG;
}

static bool is_callback(struct procedure which)
{
	if (which.program == NLM_PROGRAM)
		return which.number == NLM4_GRANT ||
		       (which.number >= NLM4_GRANT_MSG && which.number <= NLM4_GRANT_RES);
	if (which.program == NSM_PROGRAM)
		return which.number == NSM1_NOTIFY;
	return which.program == PMAP_PROGRAM && which.version == PMAP_V2 &&
	       which.number == PMAP2_GETPORT;
}

static void expect_everything_captured(void)
{
	const char *seen = capture_read("rpc.msgtyp == 0 || rpc.state_accept == 0",
					WORDS("ip.src", "rpc.msgtyp", "rpc.program",
					      "rpc.programversion", "rpc.procedure"));

	for (const struct procedure *each = served; each < served + served_count; each++) {
		expect_seen(seen, "", CALL, *each);
		if (!is_message(*each))
			expect_seen(seen, DAEMON, REPLY, *each);
		if (is_callback(*each))
			expect_seen(seen, DAEMON, CALL, *each);
	}
}

START_TEST(no_message_of_any_procedure_is_malformed)
{
	serve(WORDS("--portmap", "builtin", "--bind", DAEMON, "--allow", "127.0.0.0/8"));

	struct client portmapper = dial((struct route){ .port = PMAP_PORT, .udp = true });

	find_procedures(&portmapper);
	capture_start();
	client = dial((struct route){ .from = "127.0.0.4", .udp = _i });
	portmapper = dial((struct route){ .from = "127.0.0.4", .port = PMAP_PORT, .udp = _i });
	call_everything(&portmapper, _i);
	capture_stop();
	expect_everything_captured();
	ck_assert_str_eq(capture_read(FAULTY, WORDS("_ws.col.Info")), "");
}
END_TEST

static const struct procedure one_of_each[] = {
	{ NFS_PROGRAM, NFS_V2, NFS2_GETATTR },   { NFS_PROGRAM, NFS_V3, NFS3_GETATTR },
	{ MOUNT_PROGRAM, MOUNT_V3, MOUNT3_MNT }, { NLM_PROGRAM, NLM_V4, NLM4_TEST },
	{ NSM_PROGRAM, NSM_V1, NSM1_STAT },      { PMAP_PROGRAM, PMAP_V2, PMAP2_GETPORT },
};

/* A socket that talks to itself plays both sides. */
START_TEST(a_message_that_is_cut_short_is_found)
{
	struct client both = rpc_connect((struct route){ .port = 9, .from_port = 9, .udp = true });
	const char *expected = "";

	capture_start();
	for (int i = 0; i < COUNT_OF(one_of_each); i++) {
		struct procedure which = one_of_each[i];
		struct call call = rpc_call(which.program, which.version, which.number);
		const uint32_t header[] = { call.xid, REPLY, MSG_ACCEPTED, AUTH_NONE, 0, SUCCESS };
		struct xdr reply = { 0 };

		for (int word = 0; word < COUNT_OF(header); word++)
			put_u32(&reply, header[word]);
		put_bytes(&call.arguments, "", 1);
		put_bytes(&reply, "", 1);
		rpc_send(&both, call);
		rpc_send_message(&both, reply);
		expected = keep_text("%s%d %u\n%d %u\n", expected, CALL, which.program, REPLY,
				     which.program);
	}
	capture_stop();
	ck_assert_str_eq(capture_read(FAULTY, WORDS("rpc.msgtyp", "rpc.program")), expected);
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("dissector", &tests);

	test_needs_program("tshark");
	tcase_add_loop_test(tests, no_message_of_any_procedure_is_malformed, 0, 2);
	tcase_add_test(tests, a_message_that_is_cut_short_is_found);
	return suite;
}
