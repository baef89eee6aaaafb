/*
 * The files of `shardnfsctl tls`. Names are relative to the state directory, as in tls_files.h.
 * Each function logs why it fails.
 */
#pragma once

#include <stdbool.h>

#include "server/base/state_dir.h"
#include "server/base/tls_files.h"

#define TLS_CA_KEY_FILE TLS_DIRECTORY "/ca-key.pem"
#define TLS_NAMES_FILE TLS_DIRECTORY "/server-names"
#define TLS_ISSUED_DIRECTORY TLS_DIRECTORY "/issued"
#define TLS_CLIENTS_DIRECTORY TLS_DIRECTORY "/clients"

/* In a client's directory */
#define CLIENT_CA_FILE "ca.pem"
#define CLIENT_CERT_FILE "client.pem"
#define CLIENT_KEY_FILE "client-key.pem"

enum {
	MODE_OF_KEY = 0600,
	MODE_OF_CERTIFICATE = 0644,
};

struct directory {
	struct state_dir state;
	int lock;
};

/*
 * Waits until no other such command runs. Root becomes the directory's owner, so that a daemon
 * without privilege can read what is written. Call directory_close() even after a failure.
 */
bool directory_open(struct directory *directory, const char *state_dir, bool create);
void directory_close(struct directory *directory);

bool directory_has(const struct directory *directory, const char *name);
bool directory_make(const struct directory *directory, const char *name);

/* Returns the text for the caller to free, or NULL. */
char *directory_read(const struct directory *directory, const char *name);

/* These two are atomic, and on stable storage when they return. A missing file counts as removed.
 */
bool directory_write(const struct directory *directory, const char *name, const char *text,
		     unsigned mode);
bool directory_remove(const struct directory *directory, const char *name);
