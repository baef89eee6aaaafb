/*
 * A file of replies from another release. Version 1 is spelt out here, not taken from the daemon,
 * so that a change to the layout or the digest cannot pass without a new version.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "tests/support/wire/retry.h"

enum {
	HEADER_ROOM = 4096,
	RECORDS = 16384,
	KIND_REPLY = 1,
};

struct header {
	uint64_t checksum;
	char magic[8];
	uint32_t version;
	uint32_t unused;
	char boot_id[40];
	uint8_t secret[192];
};

struct record {
	uint64_t checksum;
	uint64_t time;
	uint64_t link_id;
	uint8_t address[16];
	XXH128_hash_t digest;
	uint32_t xid;
	uint32_t account;
	uint16_t port;
	uint16_t reply_length;
	uint32_t kind;
	uint8_t reply[312];
};

struct file {
	union {
		struct header header;
		uint8_t room[HEADER_ROOM];
	} first;
	struct record records[RECORDS];
	uint8_t last[HEADER_ROOM];
};

struct digested {
	XXH128_hash_t arguments;
	uint8_t address[16];
	uint32_t xid;
	uint32_t program;
	uint32_t version;
	uint32_t procedure;
	uint32_t payload_size;
	uint32_t scope;
	uint32_t reserved_port;
	uint32_t flavor;
	uint32_t uid;
	uint32_t gid;
	uint32_t groups[2];
};

static const struct identity caller = {
	.uid = ALICE, .gid = STAFF, .group_count = 2, .groups = { BOB, NOBODY }
};

static void fill_header(struct header *header)
{
	int boot_id = open(BOOT_ID_PATH, O_RDONLY | O_CLOEXEC);

	*header = (struct header){ .magic = "shardrc", .version = 1 };
	must(read(boot_id, header->boot_id, sizeof(header->boot_id)));
	close(boot_id);
	memcpy(header->secret, keep_pattern(sizeof(header->secret)), sizeof(header->secret));
	header->checksum = XXH3_64bits(header->magic, sizeof(*header) - sizeof(header->checksum));
}

static void fill_key(struct record *record, const struct header *header, struct call call)
{
	const size_t size = sizeof(header->secret);
	struct digested whole = {
		.arguments = XXH3_128bits_withSecret(call.arguments.bytes, call.arguments.length,
						     header->secret, size),
		.xid = call.xid,
		.program = call.program,
		.version = call.version,
		.procedure = call.procedure,
		.reserved_port = 1,
		.flavor = 1, /* AUTH_SYS */
		.uid = caller.uid,
		.gid = caller.gid,
		.groups = { caller.groups[0], caller.groups[1] },
	};

	inet_pton(AF_INET6, "::ffff:127.0.0.1", whole.address);
	memcpy(record->address, whole.address, sizeof(whole.address));
	record->digest = XXH3_128bits_withSecret(&whole, sizeof(whole), header->secret, size);
	record->xid = call.xid;
	record->account = (uint32_t)XXH3_64bits_withSecret(whole.address, sizeof(whole.address),
							   header->secret, size);
}

static void fill_record(struct record *record, const struct header *header,
			struct change_made change)
{
	struct xdr reply = change.reply.message;
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	*record = (struct record){ .time = (uint64_t)now.tv_sec * 1000000000,
				   .link_id = 1,
				   .port = RESERVED_PORT,
				   .reply_length = (uint16_t)reply.length,
				   .kind = KIND_REPLY };
	fill_key(record, header, change.call);
	ck_assert_uint_le(reply.length, sizeof(record->reply));
	memcpy(record->reply, reply.bytes, reply.length);
	record->checksum = XXH3_64bits_withSecret(&record->time,
						  offsetof(struct record, reply) -
							  sizeof(record->checksum) + reply.length,
						  header->secret, sizeof(header->secret));
}

/* The cache is off during the change, so only the journal written here has its reply. */
static struct change_made change_in_version_1(void)
{
	struct file *file = keep(sizeof(*file));

	serve_from_memory(WORDS("--drc", "off"));
	client.identity = caller;

	struct change_made change = make_change(&client);

	daemon_stop(&server);
	rpc_reset(&client);
	fill_header(&file->first.header);
	fill_record(&file->records[RECORDS - 1], &file->first.header, change);
	memcpy(file->last, file->first.room, HEADER_ROOM);
	local_data(journal_path(), file, sizeof(*file), 0600);
	return change;
}

START_TEST(a_reply_saved_in_version_1_is_replayed)
{
	struct change_made change = change_in_version_1();

	daemon_start(&server, NULL);
	client = rpc_connect(client.route);
	client.identity = caller;
	ck_assert(is_replayed(&client, change));
}
END_TEST

Suite *test_suite(void)
{
	TCase *tests;
	Suite *suite = wire_suite("upgrade", &tests);

	tcase_add_test(tests, a_reply_saved_in_version_1_is_replayed);
	return suite;
}
