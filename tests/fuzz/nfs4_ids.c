#include "tests/fuzz/nfs4_ids.h"

#include <ctype.h>
#include <endian.h>
#include <string.h>

#include "server/xdr/nfs4.h"

enum kind {
	CLIENT_ID,
	VERIFIER,
	SESSION,
	SEQUENCE,
	OPEN,
	LOCKS,
	DELEGATION,
	KINDS,
};

static const char letters[KINDS] = { 'c', 'v', 's', 'n', 'o', 'l', 'd' };
static const size_t sizes[KINDS] = { 8, 8, 16, 4, 16, 16, 16 };

static struct id {
	uint8_t latest[16];
	uint8_t before[16];
} ids[PEERS][KINDS];

static uint32_t take_word(struct input *input)
{
	uint32_t word;

	take_bytes(input, &word, sizeof(word));
	return be32toh(word);
}

static void skip_words(struct input *input, size_t count)
{
	while (count-- && input->size)
		take_word(input);
}

static void take_id(struct id *own, enum kind kind, struct input *input)
{
	memcpy(own[kind].before, own[kind].latest, sizes[kind]);
	take_bytes(input, own[kind].latest, sizes[kind]);
}

static void note_accepted(struct id *own, uint32_t sequence)
{
	uint32_t next = htobe32(sequence + 1);

	if (memcmp(own[SEQUENCE].latest, &next, sizeof(next)) != 0)
		take_id(own, SEQUENCE, &(struct input){ (const uint8_t *)&next, sizeof(next) });
}

static void learn_from_open(struct id *own, struct input *result)
{
	take_id(own, OPEN, result);
	skip_words(result, CHANGE_INFO4_SIZE / XDR_UNIT + 1);
	skip_words(result, take_word(result));

	uint32_t type = take_word(result);

	if (type == OPEN_DELEGATE_READ || type == OPEN_DELEGATE_WRITE)
		take_id(own, DELEGATION, result);
}

/* Returns whether it has got to the end of this operation's result. */
static bool learn_from(uint32_t operation, struct id *own, struct input *result)
{
	switch (operation) {
	case OP_PUTFH:
	case OP_PUTROOTFH:
	case OP_LOOKUP:
	case OP_SAVEFH:
	case OP_RECLAIM_COMPLETE:
		return true;
	case OP_SEQUENCE:
		skip_words(result, sizes[SESSION] / XDR_UNIT);
		note_accepted(own, take_word(result));
		skip_words(result, 4);
		return true;
	case OP_SETCLIENTID:
		take_id(own, CLIENT_ID, result);
		take_id(own, VERIFIER, result);
		return false;
	case OP_EXCHANGE_ID:
		take_id(own, CLIENT_ID, result);
		return false;
	case OP_CREATE_SESSION:
		take_id(own, SESSION, result);
		note_accepted(own, 0);
		return false;
	case OP_OPEN:
		learn_from_open(own, result);
		return false;
	case OP_OPEN_CONFIRM:
	case OP_OPEN_DOWNGRADE:
		take_id(own, OPEN, result);
		return true;
	case OP_LOCK:
	case OP_LOCKU:
		take_id(own, LOCKS, result);
		return true;
	default:
		return false;
	}
}

void nfs4_ids_learn(unsigned peer, struct input result)
{
	take_word(&result);
	skip_words(&result, xdr_padded(take_word(&result)) / XDR_UNIT);
	for (uint32_t count = take_word(&result); count--;) {
		uint32_t operation = take_word(&result);

		if (take_word(&result) != NFS4_OK || !learn_from(operation, ids[peer], &result))
			return;
	}
}

/* Returns how many bytes to go on by. */
static size_t fill_field(uint8_t *field, size_t room)
{
	const char *letter = memchr(letters, tolower(field[1]), KINDS);
	unsigned peer = (unsigned)field[2] - '0';

	if (field[0] != '@' || !letter || peer >= PEERS || field[3] != '.' ||
	    sizes[letter - letters] > room)
		return XDR_UNIT;

	const struct id *id = &ids[peer][letter - letters];

	memcpy(field, isupper(field[1]) ? id->before : id->latest, sizes[letter - letters]);
	return sizes[letter - letters];
}

void nfs4_ids_fill(uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at + XDR_UNIT <= size;)
		at += fill_field(bytes + at, size - at);
}

void nfs4_ids_forget(void)
{
	memset(ids, 0, sizeof(ids));
}
