/* The certificates of tlshd and the keytab of gssproxy, which the daemon then reads for itself. */
#include <errno.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/exports/protections.h"
#include "tools/ctl/migrate/migration.h"

#define KEYTAB_PREFIX "keytab:"

enum {
	LINE_BYTES_MAX = 8192
};

enum tls_file {
	CERTIFICATE,
	PRIVATE_KEY,
	AUTHORITY,
	REVOCATIONS,
	TLS_FILES
};

static const struct {
	const char *name; /* in tlshd.conf */
	const char *setting;
} tls_files[TLS_FILES] = {
	[CERTIFICATE] = { "x509.certificate", "tls-cert" },
	[PRIVATE_KEY] = { "x509.private_key", "tls-key" },
	[AUTHORITY] = { "x509.truststore", "tls-ca" },
	[REVOCATIONS] = { "x509.crl", "tls-crl" },
};

struct reading {
	struct migration *migration;
	struct export_reporter reporter;
	char *tls[TLS_FILES];
	char *keytab;
};

static void replace(char **kept, const char *value)
{
	free(*kept);
	*kept = value[0] ? must_strdup(value) : NULL;
}

static int take_from_tlshd(void *argument, const char *section, const char *name, const char *value)
{
	struct reading *reading = argument;

	if (strcmp(section, "authenticate.server") != 0)
		return true;
	for (size_t i = 0; i < TLS_FILES; i++) {
		if (strcmp(name, tls_files[i].name) == 0) {
			replace(&reading->tls[i], value);
			return true;
		}
	}
	export_report(&reading->reporter, EXPORT_WARNING,
		      "`%s` has no effect: shardnfsd has no such setting", name);
	return true;
}

static int take_from_gssproxy(void *argument, const char *section, const char *name,
			      const char *value)
{
	struct reading *reading = argument;

	if (strcmp(section, "service/nfs-server") == 0 && strcmp(name, "cred_store") == 0 &&
	    strncmp(value, KEYTAB_PREFIX, strlen(KEYTAB_PREFIX)) == 0)
		replace(&reading->keytab, value + strlen(KEYTAB_PREFIX));
	return true;
}

/* Reads the first of the two that exists. Logs why and returns false if it cannot. */
static bool read_either(struct reading *reading, const char *nfs_conf_path, const char *first,
			const char *second, ini_handler take)
{
	char *path = migration_path_beside(nfs_conf_path, first);

	if (access(path, F_OK) != 0 && errno == ENOENT) {
		free(path);
		path = migration_path_beside(nfs_conf_path, second);
	}
	reading->reporter =
		(struct export_reporter){ &reading->migration->differences, { .file = path } };
	ini_max_line = LINE_BYTES_MAX;
	ini_allow_inline_comments = false;
	ini_allow_multiline = false;

	FILE *stream = fopen(path, "re");
	int wrong_line = stream ? ini_parse_file(stream, take, reading) : 0;
	bool readable = stream ? !ferror(stream) : errno == ENOENT;

	if (!readable)
		log_error("cannot read %s: %s", path, strerror(errno));
	if (wrong_line > 0)
		export_report(&reading->reporter, EXPORT_WARNING,
			      "line %d is not `name = value`, and is not carried over", wrong_line);
	if (stream)
		fclose(stream);
	return readable;
}

static void clear(struct reading *reading)
{
	for (size_t i = 0; i < TLS_FILES; i++)
		free(reading->tls[i]);
	free(reading->keytab);
	free(reading->reporter.place.file);
}

/* Root may be able to read what the caller cannot, so only a file's absence counts against it. */
static bool is_missing(const char *path)
{
	return access(path, F_OK) != 0 && errno != EACCES;
}

/* Returns NULL if a setting can name the file, or else why not. */
static const char *fault_of(const char *path)
{
	char *escaped = text_escaped(path);
	bool is_text = strcmp(path, escaped) == 0;

	free(escaped);
	if (!is_text)
		return "is a name that a settings file cannot hold";
	if (path[0] != '/')
		return "is not the absolute path of a file";
	return is_missing(path) ? "does not exist" : NULL;
}

/* All or nothing, since the rest without the revocation list would admit too many. */
static void carry_tls(struct reading *reading)
{
	char *const *paths = reading->tls;
	bool is_usable = paths[CERTIFICATE] && paths[PRIVATE_KEY];

	if (!paths[CERTIFICATE] && !paths[PRIVATE_KEY])
		return;
	if (!is_usable)
		export_report(&reading->reporter, EXPORT_ERROR,
			      "TLS is not carried over: `%s` is not set",
			      tls_files[paths[CERTIFICATE] ? PRIVATE_KEY : CERTIFICATE].name);
	for (size_t i = 0; i < TLS_FILES; i++) {
		const char *fault = paths[i] ? fault_of(paths[i]) : NULL;

		if (fault)
			export_report(&reading->reporter, EXPORT_ERROR,
				      "TLS is not carried over: `%s` %s", paths[i], fault);
		is_usable &= !fault;
	}
	if (!is_usable)
		return;
	for (size_t i = 0; i < TLS_FILES; i++)
		if (paths[i])
			free(migration_set(reading->migration, tls_files[i].setting, paths[i]));
	if (!paths[AUTHORITY])
		export_report(
			&reading->reporter, EXPORT_WARNING,
			"without `x509.truststore`, tlshd trusts the system's authorities for "
			"clients' certificates: shardnfsd trusts only those of `tls-ca`");
}

static bool uses_kerberos(const struct export_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		for (size_t j = 0; j < table->exports[i].rule_count; j++)
			for (int flavor = EXPORT_KRB5; flavor < EXPORT_FLAVORS; flavor++)
				if (table->exports[i].rules[j].options.rights[flavor].allowed)
					return true;
	return false;
}

static bool set_keytab(struct migration *migration, const struct export_reporter *reporter,
		       const char *path)
{
	const char *fault = fault_of(path);

	if (fault)
		export_report(reporter, EXPORT_ERROR, "the keytab is not carried over: `%s` %s",
			      path, fault);
	else
		free(migration_set(migration, "keytab", path));
	return !fault;
}

/* Returns whether the daemon will have a keytab. */
static bool carry_keytab(const struct reading *reading, struct nfs_conf *conf)
{
	struct migration *migration = reading->migration;

	if (reading->keytab && strcmp(reading->keytab, DEFAULT_KEYTAB) != 0)
		return set_keytab(migration, &reading->reporter, reading->keytab);
	if (!is_missing(DEFAULT_KEYTAB))
		return true;

	/* That is the client's setting, so it is only the last resort. */
	const struct nfs_conf_entry *entry = nfs_conf_use(conf, "gssd", "keytab-file");

	return entry &&
	       set_keytab(migration,
			  &(struct export_reporter){ &migration->differences, entry->place },
			  entry->value);
}

bool migration_carry_keys(struct migration *migration, struct nfs_conf *conf,
			  const char *nfs_conf_path)
{
	struct reading tlshd = { .migration = migration };
	struct reading gssproxy = { .migration = migration };
	bool needs_keytab = uses_kerberos(migration->exports);
	bool readable =
		read_either(&tlshd, nfs_conf_path, "tlshd.conf", "tlshd/config", take_from_tlshd) &&
		(!needs_keytab ||
		 read_either(&gssproxy, nfs_conf_path, "gssproxy/24-nfs-server.conf",
			     "gssproxy/gssproxy.conf", take_from_gssproxy));

	if (readable) {
		unsigned protections = 0;

		carry_tls(&tlshd);
		if (migration->settings.tls_cert)
			protections |= EXPORT_HAS_TLS;
		if (migration->settings.tls_ca)
			protections |= EXPORT_HAS_AUTHORITY;
		if (needs_keytab && carry_keytab(&gssproxy, conf))
			protections |= EXPORT_HAS_KERBEROS;
		export_table_warn_of_lacks(migration->exports, protections,
					   &migration->differences);
	}
	clear(&gssproxy);
	clear(&tlshd);
	return readable;
}
