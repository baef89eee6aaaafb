#include "tests/limits/suite.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	OPEN_FILES = 16384 /* the daemon gives a quarter to connections */
};

struct handle large;
const uint8_t *pattern;
static int stall;

void serve_large(const char *const *flags)
{
	serve(flags);
	pattern = keep_pattern(MIB);
	local_data("large", pattern, MIB, 0600);
	large = handle_of("large");
}

struct client dial_from(const char *address)
{
	return dial((struct route){ .from = address });
}

int64_t statistic(const char *name)
{
	return daemon_statistic(&server, name);
}

struct xdr record_of(struct call call)
{
	struct xdr message = rpc_encode(&client.identity, call);
	struct xdr record = { 0 };

	put_u32(&record, LAST_FRAGMENT | (uint32_t)message.length);
	put_bytes(&record, message.bytes, message.length);
	return record;
}

/* With one write, as the daemon may reset the connection before a second. */
void ask_for_mebibytes(const struct client *asker, int count)
{
	struct xdr all = { 0 };

	for (int i = 0; i < count; i++) {
		struct xdr one = record_of(nfs3_read(large, 0, MIB));

		put_bytes(&all, one.bytes, one.length);
	}
	rpc_send_bytes(asker, all.bytes, all.length);
}

void take_replies(const struct client *asker, uint32_t procedure, int count)
{
	for (int i = 0; i < count; i++)
		require(nfs3_decode(procedure, rpc_receive(asker)).status == NFS3_OK,
			"call %d of procedure %u failed", i, procedure);
}

struct handle stalled_file(void)
{
	local_data("stalled", pattern, MIB, 0600);

	struct handle file = handle_of("stalled");

	stall = local_stall("stalled");
	return file;
}

void resume_disk(void)
{
	must(close(stall));
}

void expect_service_for(const char *address)
{
	struct client other = dial_from(address);

	ck_assert_uint_eq(nfs3_ask(&other, nfs3_getattr(large)).attributes.size, MIB);
	ck_assert_uint_eq(nfs3_ask(&other, nfs3_write(large, 0, pattern, MIB, UNSTABLE)).count,
			  MIB);

	struct result read = nfs3_ask(&other, nfs3_read(large, 0, MIB));

	ck_assert_uint_eq(read.count, MIB);
	ck_assert(memcmp(read.data.bytes, pattern, MIB) == 0);
	rpc_close(&other);
}

void expect_nothing_buffered(void)
{
	wait_until(statistic("rpc.buffered_bytes") == 0);
}

uint64_t status_field(const char *path, const char *name, int base)
{
	char text[8192] = "";
	int file = open(path, O_RDONLY | O_CLOEXEC);

	must(file);
	must(read(file, text, sizeof(text) - 1));
	close(file);

	const char *line = strstr(text, keep_text("\n%s:", name));

	require(line, "%s has no %s", path, name);
	return strtoull(strchr(line, ':') + 1, NULL, base);
}

static bool may_open_many_files(void)
{
	return setrlimit(RLIMIT_NOFILE, &(struct rlimit){ OPEN_FILES, OPEN_FILES }) == 0;
}

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("limits", &tests);

	test_needs(may_open_many_files(), "16,384 open files");
	add_abuse_tests(tests);
	add_memory_tests(tests);
	add_connection_tests(tests);
	add_process_tests(tests);
	return suite;
}
