/*
 * Which files have the certificates and the keytab, and what is in them. All of this waits for a
 * disk.
 */
#pragma once

#include <stdio.h>

#include "server/base/settings.h"
#include "server/net/tls/tls.h"

struct loaded_keys {
	struct tls_keys *tls; /* NULL if TLS is not set up, or its files have a mistake */
	bool has_tls_mistake;
	bool has_own_revocations;
	bool has_keytab;
	bool has_keytab_mistake;
	struct key_report report;
};

struct loaded_keys key_files_read(const struct settings *settings);
void loaded_keys_clear(struct loaded_keys *loaded);

/* A mask of enum export_protection. */
unsigned key_files_protections(const struct tls_keys *tls, bool has_keytab);

/* A number that changes whenever one of the files does. */
uint64_t key_files_stamp(const struct settings *settings);

/*
 * Whether their disks answer. It waits for only a few seconds. `settings` must outlast the daemon's
 * tasks.
 */
bool key_files_answer(const struct settings *settings);

/* Logs the errors and warnings, and writes them to `out` unless that is NULL. */
void key_report_log(const struct key_report *report, FILE *out);

static inline const char *keytab_of(const struct settings *settings)
{
	return settings->keytab ? settings->keytab : DEFAULT_KEYTAB;
}
