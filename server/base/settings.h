/* The daemon's settings. One table serves the flags, the settings file, --help, `get` and `set`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "server/base/text.h"

#define DEFAULT_CONFIG "/etc/shardnfs.conf"
#define DEFAULT_EXPORTS "/etc/exports"
#define DEFAULT_KEYTAB "/etc/krb5.keytab"

enum {
	SETTING_AUTO = 0,
	SETTINGS_MAX = 64, /* rows in the table, each with a bit in `given` */
};

enum portmap_choice {
	PORTMAP_AUTO,
	PORTMAP_BUILTIN,
	PORTMAP_RPCBIND,
	PORTMAP_OFF
};
enum locks_choice {
	LOCKS_AUTO,
	LOCKS_TAKE_OVER,
	LOCKS_OFF
};
enum delegations_choice {
	DELEGATIONS_AUTO,
	DELEGATIONS_ON,
	DELEGATIONS_OFF
};
enum drc_choice {
	CHOOSE_SHARDED,
	CHOOSE_SINGLE,
	CHOOSE_OFF
};
enum scope_choice {
	SCOPE_CHANGES,
	SCOPE_ALL
};

/* Numbers, sizes, switches and choices are all uint64_t, so that the table can treat them alike. */
struct settings {
	struct text_list directories;
	char *exports;
	struct text_list allow;
	struct text_list options;
	uint64_t manage_gids;
	char *tls_cert;
	char *tls_key;
	char *tls_ca;
	char *tls_crl;
	char *keytab;
	uint64_t threads;
	uint64_t busy_poll_us;
	uint64_t tcp;
	uint64_t udp;
	uint64_t nfs_versions; /* bit N for version N, and bit 4 + N for version 4.N */
	uint64_t port;
	struct text_list bind;
	uint64_t portmap;
	uint64_t locks;
	uint64_t grace_seconds;
	uint64_t lease_seconds;
	uint64_t delegations;
	uint64_t max_xfer;
	uint64_t max_buffered;
	uint64_t max_connections;
	uint64_t idle_seconds;
	uint64_t stall_seconds;
	uint64_t drc;
	uint64_t drc_hash_size;
	uint64_t drc_max_bytes;
	uint64_t drc_scope;
	char *state_dir;
	uint64_t standby;
	char *metrics;
	uint64_t log_level;
	char *config;
	uint64_t check;
	uint64_t print_unit_order;
	uint64_t help;
	uint64_t version;

	uint64_t given; /* a bit for each row that came as a flag */
};

enum setting_type {
	SETTING_SWITCH,
	SETTING_NUMBER,
	SETTING_NUMBER_OR_AUTO,
	SETTING_SIZE,
	SETTING_CHOICE, /* the index of a word in `value`, such as "auto|off" */
	SETTING_VERSIONS,
	SETTING_TEXT,
	SETTING_ENDPOINT, /* stored as a string, like SETTING_TEXT */
	SETTING_TEXTS,
	SETTING_ADDRESSES,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order in which a row reads */
struct setting {
	const char *name;
	char letter;
	const char *value; /* as --help shows it */
	enum setting_type type;
	size_t offset;
	const char *initial;
	const char *help;
	uint64_t least;
	uint64_t most;
	bool live; /* `set` and `reload` may change it; it is never text or a list */
	bool flag_only;
};

extern const struct setting setting_table[];
extern const size_t setting_count;

/* Returns NULL if there is no such setting. */
const struct setting *setting_named(const char *name);

/*
 * Returns NULL on success. Otherwise changes nothing, and returns a message that the caller frees.
 */
char *setting_apply(const struct setting *setting, struct settings *settings, const char *value);

/*
 * Returns copies of the setting's values as text: one, or none for text that is not set, or a
 * list's.
 */
struct text_list setting_values(const struct setting *setting, const struct settings *settings,
				bool *is_a_list);

/* Returns the value of a setting that is not text or a list, as text for the caller to free. */
char *setting_show(const struct setting *setting, const struct settings *settings);

bool setting_differs(const struct setting *setting, const struct settings *a,
		     const struct settings *b);

/* For a setting that is not text or a list. */
void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from);

/* Exchanges the values, which for text and lists moves the memory that they own. */
void setting_swap(const struct setting *setting, struct settings *a, struct settings *b);

/* Bit N stands for version 4.N, which needs TCP. */
static inline unsigned served_minor_versions(const struct settings *settings)
{
	return settings->udp && !settings->tcp ? 0 : (unsigned)settings->nfs_versions >> 4;
}

static inline bool serves_nfs_version(const struct settings *settings, unsigned version)
{
	return version == 4 ? served_minor_versions(settings) != 0
			    : settings->nfs_versions >> version & 1;
}

bool setting_was_given(const struct settings *settings, const struct setting *setting);

void settings_init(struct settings *settings);
void settings_clear(struct settings *settings);

/* Parses the command line. On a mistake, logs it and returns false. */
bool settings_flags_read(struct settings *settings, int argc, char **argv);

/* Prints the settings in the format of the settings file. */
void settings_print(const struct settings *settings, FILE *out);
void settings_flags_print_help(FILE *out);
