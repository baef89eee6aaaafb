/*
 * The box tests' fixture, on the daemon that can be given faults. Its state directory has a
 * certificate for "server.test" and the authority `home`, which has signed the clients' too.
 */
#pragma once

#include "tests/support/box/causes.h"
#include "tests/support/faulty/faulty.h"
#include "tests/support/secure/tls.h"
#include "tests/support/state/clients.h"
#include "tests/support/wire/retry.h"

#define EVERYONE " *(rw,no_root_squash,insecure)\n"

extern const struct certificate *home;
extern const struct certificate *own; /* the server's */
extern const struct certificate *laptop;
extern const struct certificate *desktop;

/* The ways in which the tests connect, from the least protection to the most. */
enum way {
	IN_THE_CLEAR,
	UNDER_TLS,
	AS_LAPTOP,
	AS_DESKTOP,
	WAYS,
};

const struct upgrade *upgrade_for(enum way way);
struct client dial_by(enum way way);
struct client dial_showing(const struct certificate *shown);

/* Makes `client` call in this way, and leaves its former connection open. */
void call_by(enum way way);

/* A file in the state directory's tls/. Saving replaces it in one step. */
const char *tls_path(const char *name);
void save_tls_file(const char *name, const char *text);
void save_server_files(const struct certificate *certificate);
void remove_tls_files(void);

/* Serves SRV to everyone, mounts `root` in the clear, and makes `file`. */
void serve_everyone(const char *const *flags);

/* Whether a new connection gets through the handshake, and is answered. */
bool is_admitted(const struct certificate *shown);

int64_t tls_statistic(const char *name);

void add_export_tests(TCase *tests);
void add_file_tests(TCase *tests);
void add_half_open_tests(TCase *tests);
void add_handshake_tests(TCase *tests);
void add_name_tests(TCase *tests);
void add_probe_tests(TCase *tests);
void add_record_tests(TCase *tests);
void add_reload_tests(TCase *tests);
void add_retry_tests(TCase *tests);
void add_version4_tests(TCase *tests);
