#include "tests/retry/proxy/calls.h"

#include <err.h>
#include <stdlib.h>
#include <xxhash.h>

/* RFC 5531 and RFC 1813. */
enum {
	WORD = 4,
	AT_PROGRAM = 12,
	AT_VERSION = 16,
	AT_PROCEDURE = 20,
	AT_CREDENTIAL = 24,
	NFS_PROGRAM = 100003,
	NFS_SETATTR = 2,
	NFS_WRITE = 7, /* and all up to LINK change something */
	NFS_LINK = 15,
};

/* RFC 7530 and RFC 8881. */
enum {
	OP_ACCESS = 3,
	OP_CLOSE = 4,
	OP_CREATE = 6,
	OP_GETATTR = 9,
	OP_LOOKUP = 15,
	OP_OPEN = 18,
	OP_PUTFH = 22,
	OP_REMOVE = 28,
	OP_RENAME = 29,
	OP_SAVEFH = 32,
	OP_SETATTR = 34,
	OP_SEQUENCE = 53,
	SEQUENCE_ARGUMENTS_SIZE = 32,
};

static size_t past_opaque(const struct record *call, size_t offset)
{
	return offset + WORD + ((size_t)record_word(call, offset) + WORD - 1) / WORD * WORD;
}

static size_t past_authentication(const struct record *call, size_t offset)
{
	return past_opaque(call, offset + WORD);
}

/* Goes past the operations with which clients lead up to a change. Returns 0 if there is none. */
static size_t change_in_compound(const struct record *call, size_t tag)
{
	size_t offset = past_opaque(call, tag) + 2 * (size_t)WORD;

	for (;;) {
		size_t arguments = offset + WORD;

		switch (record_word(call, offset)) {
		case OP_SEQUENCE:
			offset = arguments + SEQUENCE_ARGUMENTS_SIZE;
			break;
		case OP_PUTFH:
		case OP_LOOKUP:
			offset = past_opaque(call, arguments);
			break;
		case OP_GETATTR:
			offset = arguments + WORD + (size_t)record_word(call, arguments) * WORD;
			break;
		case OP_ACCESS:
			offset = arguments + WORD;
			break;
		case OP_SAVEFH:
			offset = arguments;
			break;
		case OP_CLOSE:
		case OP_CREATE:
		case OP_OPEN:
		case OP_REMOVE:
		case OP_RENAME:
		case OP_SETATTR:
			return offset;
		default:
			return 0;
		}
	}
}

/* Returns where the change is described, or 0. */
static size_t find_change(const struct record *call)
{
	size_t arguments = past_authentication(call, past_authentication(call, AT_CREDENTIAL));
	uint32_t procedure = record_word(call, AT_PROCEDURE);

	if (record_word(call, AT_PROGRAM) != NFS_PROGRAM)
		return 0;
	if (record_word(call, AT_VERSION) == 4)
		return change_in_compound(call, arguments);
	return procedure == NFS_SETATTR || (procedure >= NFS_WRITE && procedure <= NFS_LINK)
		       ? arguments
		       : 0;
}

/* A retransmission may have another stamp in its credential, and another highest slot. */
uint64_t change_made_by(const struct record *call)
{
	const uint8_t *message = call->bytes + MARK_SIZE;
	size_t length = call->length - MARK_SIZE;
	size_t change = find_change(call);

	if (change > length)
		errx(EXIT_FAILURE, "a call is malformed");
	return change ? XXH64(message + change, length - change, XXH64(message, AT_CREDENTIAL, 0)) |
				1
		      : 0;
}
