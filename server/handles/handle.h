/* Signed file handles. Clients keep them for years: docs/formats.md fixes the layout. */
#pragma once

#include "fsal/fsal.h"
#include "server/base/state_dir.h"

enum {
	HANDLE_MAX = 64,
	HANDLE_PADDED = 32,
	HANDLE_KEY_SIZE = 16,
};

struct handle {
	uint32_t length;
	uint8_t bytes[HANDLE_MAX];
};

/* Pads a handle with zeros to NFSv2's size, which all protocols accept. False if it is too long. */
bool handle_pad(const struct handle *handle, uint8_t padded[HANDLE_PADDED]);

struct handle_key {
	uint8_t bytes[HANDLE_KEY_SIZE];
};

struct handle_content {
	uint16_t volume;
	struct fsal_id id;
};

/* Reads the key, or creates one if the state directory is new. On failure, logs why. */
bool handle_key_load(const struct state_dir *state, bool state_is_new, struct handle_key *key);

/*
 * The signature also covers `volume_digest`, so a handle is invalid if its volume number is ever
 * given to another volume.
 */
void handle_encode(const struct handle_key *key, const struct handle_content *content,
		   uint64_t volume_digest, struct handle *handle);

/* Checks the form only: trust the content after handle_is_genuine(). */
bool handle_decode(const uint8_t *bytes, size_t length, struct handle_content *content);
bool handle_is_genuine(const struct handle_key *key, const uint8_t *bytes, size_t length,
		       uint64_t volume_digest);
