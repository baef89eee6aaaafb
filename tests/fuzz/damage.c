#include "tests/fuzz/damage.h"

#include <ctype.h>
#include <fcntl.h>
#include <lmdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "drc/journal_format.h"
#include "fsal/posix/map/entry.h"
#include "server/base/clock.h"
#include "server/base/state_file.h"
#include "tests/fuzz/live_state.h"
#include "tests/fuzz/tree.h"

#define REPLIES TREE_STATE "/replies"
#define IDLE_MARKS TREE_STATE "/nfs4-idle"

static const char letters[] = "kvlctdg";
static const char *const text_files[] = { "handle-key", "volumes", "lock-hosts", "nfs4-clients",
					  "nfs4-clock", "disks",   "grace-files" };

static size_t take_number(struct input *part, int bytes)
{
	size_t number = 0;

	while (bytes--)
		number = number << 8 | take_byte(part);
	return number;
}

static void put_at(const char *path, size_t place, const void *bytes, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	ensure(pwrite(fd, bytes, size, (off_t)place) == (ssize_t)size);
	close(fd);
}

static void put_lines(const char *name, bool add, struct input lines)
{
	struct state_dir state = { open(TREE_STATE, O_DIRECTORY | O_CLOEXEC), (char *)TREE_STATE };
	char *former = add ? state_file_read(&state, name, 1) : NULL;
	char *body = must_format("%s%.*s", former ? former : "", (int)lines.size, lines.bytes);

	ensure(state_file_write(&state, name, 1, body));
	free(body);
	free(former);
	close(state.fd);
}

static enum damaged damage_text(int letter, struct input part)
{
	int which = letter == '-' ? take_byte(&part) : tolower(letter);
	const char *found = which ? strchr(letters, which) : NULL;

	if (!found)
		return 0;
	if (which == 'g')
		live_state_put_back();

	const char *name = text_files[found - letters];
	char *path = must_format(TREE_STATE "/%s", name);

	if (letter == '-')
		unlink(path);
	else if (isupper(letter))
		put_file(path, part);
	else
		put_lines(name, letter == 'v', part);
	free(path);
	return DAMAGED_KEY << (found - letters);
}

static uint64_t checksum_of(const void *start, size_t size, const uint8_t *secret)
{
	const uint8_t *rest = (const uint8_t *)start + sizeof(uint64_t);

	size -= sizeof(uint64_t);
	return secret ? XXH3_64bits_withSecret(rest, size, secret, SECRET_SIZE)
		      : XXH3_64bits(rest, size);
}

static void read_boot_id(char *to, size_t size)
{
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);

	ensure(read(fd, to, size) > 0);
	close(fd);
}

static void put_idle_marks(struct input marks)
{
	char header[128] = "1 ";

	read_boot_id(header + 2, sizeof(header) - 3);
	header[strcspn(header, "\n")] = '\0';
	put_at(IDLE_MARKS, 0, header, sizeof(header));
	put_at(IDLE_MARKS, sizeof(header), marks.bytes, marks.size);
}

static void put_header(struct input part)
{
	struct journal_header header = { .magic = JOURNAL_MAGIC };

	read_boot_id(header.boot_id, sizeof(header.boot_id));
	header.version = take_byte(&part);
	take_bytes(&part, header.secret, sizeof(header.secret));
	header.checksum = checksum_of(&header, sizeof(header), NULL);
	put_at(REPLIES, 0, &header, sizeof(header));
}

static void put_record(struct input part)
{
	size_t place = take_number(&part, 2) % JOURNAL_RECORDS;
	int fd = open(REPLIES, O_RDONLY | O_CLOEXEC);
	struct journal_header header = { 0 };
	struct journal_record record;

	if (fd >= 0) {
		ensure(read(fd, &header, sizeof(header)) >= 0);
		close(fd);
	}
	take_bytes(&part, (uint8_t *)&record + sizeof(uint64_t), sizeof(record) - sizeof(uint64_t));
	record.time = clock_now() - record.time;

	size_t size = offsetof(struct journal_record, reply) + record.reply_length;

	record.checksum =
		checksum_of(&record, size < sizeof(record) ? size : sizeof(record), header.secret);
	put_at(REPLIES, offsetof(struct journal_file, records) + place * sizeof(record), &record,
	       sizeof(record));
}

static struct node nth_node(MDB_cursor *cursor, unsigned n)
{
	struct node node = { { 0 } };
	MDB_val key;
	MDB_val value;

	for (MDB_cursor_op step = MDB_FIRST; !mdb_cursor_get(cursor, &key, &value, step);
	     step = MDB_NEXT)
		if (n-- == 0)
			memcpy(&node, key.mv_data, sizeof(node));
	return node;
}

static void put_entry(const char *path, struct input part)
{
	MDB_cursor *cursor;
	MDB_env *env;
	MDB_txn *txn;
	MDB_dbi table;

	ensure(!mdb_env_create(&env) && !mdb_env_open(env, path, MDB_NOSUBDIR | MDB_NOLOCK, 0) &&
	       !mdb_txn_begin(env, NULL, 0, &txn) && !mdb_dbi_open(txn, NULL, 0, &table) &&
	       !mdb_cursor_open(txn, table, &cursor));

	struct node node = nth_node(cursor, take_byte(&part));
	struct node parent = nth_node(cursor, take_byte(&part));
	MDB_val key = { sizeof(node), &node };
	MDB_val value = { sizeof(parent) + part.size, NULL };

	ensure(!mdb_put(txn, table, &key, &value, MDB_RESERVE));
	memcpy(mempcpy(value.mv_data, &parent, sizeof(parent)), part.bytes, part.size);
	mdb_txn_commit(txn);
	mdb_env_close(env);
}

enum damaged damage_state(struct input part, const char *map_path)
{
	int letter = take_byte(&part);
	size_t place;

	switch (letter) {
	case 'h':
		put_header(part);
		return DAMAGED_REPLIES;
	case 'r':
		put_record(part);
		return DAMAGED_REPLIES;
	case 'R':
		place = take_number(&part, 3) % sizeof(struct journal_file);
		put_at(REPLIES, place, part.bytes, part.size);
		return DAMAGED_REPLIES;
	case 'i':
		put_idle_marks(part);
		return DAMAGED_NFS4_IDLE;
	case 'I':
		put_file(IDLE_MARKS, part);
		return DAMAGED_NFS4_IDLE;
	case 'm':
		put_entry(map_path, part);
		return DAMAGED_MAP;
	case 'M':
		place = take_number(&part, 2);
		put_at(map_path, place, part.bytes, part.size);
		return DAMAGED_MAP;
	case 's':
		live_state_add_record(part);
		return DAMAGED_LIVE_STATE;
	case 'e':
		live_state_edit_record(part);
		return DAMAGED_LIVE_STATE;
	case 'S':
		live_state_put_back();
		place = take_number(&part, 2);
		put_at(TREE_STATE "/" STATE_LIVE_FILE, place, part.bytes, part.size);
		return DAMAGED_LIVE_STATE;
	default:
		return damage_text(letter, part);
	}
}
