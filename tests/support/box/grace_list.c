#include "tests/support/box/grace_list.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "tests/support/wire/wire.h"

enum {
	REPLIES_HEADER_SIZE = 256,
	REPLIES_HEADER_ROOM = 4096,
	REPLIES_MARK_AT = 20,
};

static const char *list_path(void)
{
	return keep_text("%s/grace-files", server.state);
}

bool grace_list_exists(void)
{
	return local_exists(list_path());
}

/* The first line after the heading still reads well, but names another file. */
static void change_a_digit(void)
{
	char *text = local_contents(list_path(), NULL);
	char *digit = strchr(text, '\n') + 1;

	*digit = *digit == '1' ? '2' : '1';
	local_file(list_path(), text, 0600);
}

static void clear_mark(char *header)
{
	memset(header + REPLIES_MARK_AT, 0, sizeof(uint32_t));

	uint64_t checksum =
		XXH3_64bits(header + sizeof(checksum), REPLIES_HEADER_SIZE - sizeof(checksum));

	memcpy(header, &checksum, sizeof(checksum));
}

/* The first release writes both headers of `replies` at each start, with no mark in them. */
static void run_older_release(void)
{
	const char *path = keep_text("%s/replies", server.state);
	size_t size;
	char *replies = local_contents(path, &size);

	clear_mark(replies);
	clear_mark(replies + size - REPLIES_HEADER_ROOM);
	local_data(path, replies, size, 0600);
}

void grace_list_befall(enum list_mishap mishap)
{
	require(!server.pid && grace_list_exists(), "the daemon runs, or has left no list");
	if (mishap == LIST_REMOVED)
		must(unlink(list_path()));
	else if (mishap == LIST_DAMAGED)
		change_a_digit();
	else
		run_older_release();
}
