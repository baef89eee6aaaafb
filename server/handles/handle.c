#include "server/handles/handle.h"

#include <assert.h>
#include <endian.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/state_file.h"

enum {
	HANDLE_VERSION = 1,
	KEY_FILE_VERSION = 1,
	WORD = 4,

	/* The first byte: 3 bits of version, 1 of kind, and 4 of the id's length in words. */
	VERSION_SHIFT = 5,
	KIND_SHIFT = 4,
	WORDS_MASK = 0x0f,
};

struct layout {
	uint8_t form;
	uint8_t id_type;
	uint8_t volume[2];
	uint8_t signature[crypto_shorthash_siphash24_BYTES];
	uint8_t id[FSAL_ID_MAX];
};

#define HEAD_SIZE offsetof(struct layout, id)

static_assert(sizeof(struct layout) == HANDLE_MAX, "NFSv3 allows no more");
static_assert(HEAD_SIZE + 20 == HANDLE_PADDED,
	      "NFSv2 must have room for the 20 bytes of a btrfs id");
static_assert(HANDLE_KEY_SIZE == crypto_shorthash_siphash24_KEYBYTES, "");

static bool make_key(const struct state_dir *state, struct handle_key *key)
{
	char line[2 * sizeof(key->bytes) + sizeof("\n")] = "";

	randombytes_buf(key->bytes, sizeof(key->bytes));
	sodium_bin2hex(line, sizeof(line), key->bytes, sizeof(key->bytes));
	line[strlen(line)] = '\n';
	return state_file_write(state, STATE_KEY_FILE, KEY_FILE_VERSION, line);
}

bool handle_key_load(const struct state_dir *state, bool state_is_new, struct handle_key *key)
{
	if (sodium_init() < 0) {
		log_error("cannot start libsodium");
		return false;
	}
	if (!state_dir_has(state, STATE_KEY_FILE)) {
		if (state_is_new)
			return make_key(state, key);
		log_error(
			"%s/" STATE_KEY_FILE
			" is missing, and a new key would make every handle stale: restore it from "
			"a backup, or empty the state directory and mount again on every client",
			state->path);
		return false;
	}

	char *line = state_file_read(state, STATE_KEY_FILE, KEY_FILE_VERSION);
	size_t length = 0;

	if (line && (sodium_hex2bin(key->bytes, sizeof(key->bytes), line, strlen(line), "\n",
				    &length, NULL) != 0 ||
		     length != sizeof(key->bytes))) {
		log_error("%s/" STATE_KEY_FILE " holds no key: restore it from a backup",
			  state->path);
		length = 0;
	}
	free(line);
	return length > 0;
}

/* The signature covers the whole handle, with the volume's digest in the signature field. */
static void sign(const struct handle_key *key, struct layout *layout, size_t length,
		 uint64_t volume_digest)
{
	uint64_t digest = htobe64(volume_digest);
	uint8_t signature[sizeof(layout->signature)];

	memcpy(layout->signature, &digest, sizeof(digest));
	crypto_shorthash_siphash24(signature, (const uint8_t *)layout, length, key->bytes);
	memcpy(layout->signature, signature, sizeof(signature));
}

void handle_encode(const struct handle_key *key, const struct handle_content *content,
		   uint64_t volume_digest, struct handle *handle)
{
	const struct fsal_id *id = &content->id;
	struct layout layout = {
		.form = (uint8_t)(HANDLE_VERSION << VERSION_SHIFT | id->kind << KIND_SHIFT |
				  id->length / WORD),
		.id_type = id->type,
		.volume = { (uint8_t)(content->volume >> 8), (uint8_t)content->volume },
	};

	memcpy(layout.id, id->bytes, id->length);
	handle->length = (uint32_t)HEAD_SIZE + id->length;
	sign(key, &layout, handle->length, volume_digest);
	memcpy(handle->bytes, &layout, handle->length);
}

bool handle_pad(const struct handle *handle, uint8_t padded[HANDLE_PADDED])
{
	if (handle->length > HANDLE_PADDED)
		return false;
	memset(padded, 0, HANDLE_PADDED);
	memcpy(padded, handle->bytes, handle->length);
	return true;
}

/* U-Boot takes a padded handle from MOUNT version 2, and uses it with NFSv3. */
static size_t unpadded_length(const uint8_t *bytes, size_t length)
{
	if (length != HANDLE_PADDED)
		return length;

	size_t own = HEAD_SIZE + (size_t)(bytes[0] & WORDS_MASK) * WORD;

	return own < length && sodium_is_zero(bytes + own, length - own) ? own : length;
}

bool handle_decode(const uint8_t *bytes, size_t length, struct handle_content *content)
{
	struct layout layout = { 0 };

	length = unpadded_length(bytes, length);
	if (length < HEAD_SIZE || length > sizeof(layout))
		return false;
	memcpy(&layout, bytes, length);
	content->volume = (uint16_t)(layout.volume[0] << 8 | layout.volume[1]);
	content->id.kind = layout.form >> KIND_SHIFT & 1;
	content->id.type = layout.id_type;
	content->id.length = (layout.form & WORDS_MASK) * WORD;
	memcpy(content->id.bytes, layout.id, sizeof(layout.id));
	return layout.form >> VERSION_SHIFT == HANDLE_VERSION &&
	       length == HEAD_SIZE + content->id.length;
}

bool handle_is_genuine(const struct handle_key *key, const uint8_t *bytes, size_t length,
		       uint64_t volume_digest)
{
	struct layout layout;

	length = unpadded_length(bytes, length);
	memcpy(&layout, bytes, length);
	sign(key, &layout, length, volume_digest);
	return sodium_memcmp(layout.signature, bytes + offsetof(struct layout, signature),
			     sizeof(layout.signature)) == 0;
}
