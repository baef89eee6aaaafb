#include "server/daemon/key_files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "server/base/disk_task.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/state_dir.h"
#include "server/base/tls_files.h"
#include "server/exports/protections.h"
#include "server/rpc/kerberos/kerberos.h"

/* The files of `shardnfsctl tls`. */
enum own_file {
	OWN_CERTIFICATE,
	OWN_KEY,
	OWN_AUTHORITY,
	OWN_REVOCATIONS,
};

static struct text_list own_files(const struct settings *settings)
{
	static const char *const names[] = { TLS_CERT_FILE, TLS_KEY_FILE, TLS_CA_FILE,
					     TLS_CRL_FILE };
	char *directory =
		settings->state_dir ? must_strdup(settings->state_dir) : state_dir_default_path();
	struct text_list paths = { 0 };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		text_list_add_format(&paths, "%s/%s", directory, names[i]);
	free(directory);
	return paths;
}

static const char *if_there(const char *path)
{
	return stat(path, &(struct stat){ 0 }) != 0 &&
			       (errno == ENOENT || errno == ENOTDIR || errno == EACCES)
		       ? NULL
		       : path;
}

static struct tls_files choose_files(const struct settings *settings, char *const *own)
{
	const char *own_key = settings->tls_cert ? settings->tls_cert : own[OWN_KEY];

	return (struct tls_files){
		settings->tls_cert ? settings->tls_cert : if_there(own[OWN_CERTIFICATE]),
		settings->tls_key ? settings->tls_key : own_key,
		settings->tls_ca ? settings->tls_ca : if_there(own[OWN_AUTHORITY]),
		{ settings->tls_crl, if_there(own[OWN_REVOCATIONS]) },
	};
}

struct loaded_keys key_files_read(const struct settings *settings)
{
	struct text_list own = own_files(settings);
	struct tls_files files = choose_files(settings, own.items);
	struct loaded_keys loaded = { 0 };

	loaded.has_own_revocations = files.revocations[1] != NULL;

	/* That is so for a user who runs --check. */
	if (access(own.items[OWN_CERTIFICATE], F_OK) != 0 && errno == EACCES)
		text_list_add_format(&loaded.report.facts,
				     "only the daemon's user can tell whether %s is there",
				     own.items[OWN_CERTIFICATE]);
	if (files.certificate)
		loaded.tls = tls_keys_read(&files, &loaded.report);
	else if (settings->tls_key || settings->tls_ca || settings->tls_crl)
		text_list_add(&loaded.report.errors, "TLS needs the server's certificate too: give "
						     "--tls-cert, or run `shardnfsctl tls init`");
	loaded.has_tls_mistake = !loaded.tls && loaded.report.errors.count;
	loaded.has_keytab = kerberos_examine_keytab(keytab_of(settings), settings->keytab != NULL,
						    &loaded.report);
	loaded.has_keytab_mistake = settings->keytab && !loaded.has_keytab;
	text_list_clear(&own);
	return loaded;
}

void loaded_keys_clear(struct loaded_keys *loaded)
{
	tls_keys_release(loaded->tls);
	text_list_clear(&loaded->report.facts);
	text_list_clear(&loaded->report.warnings);
	text_list_clear(&loaded->report.errors);
}

unsigned key_files_protections(const struct tls_keys *tls, bool has_keytab)
{
	return (tls ? EXPORT_HAS_TLS : 0) |
	       (tls && tls_keys_have_authority(tls) ? EXPORT_HAS_AUTHORITY : 0) |
	       (has_keytab ? EXPORT_HAS_KERBEROS : 0);
}

static uint64_t add_to_stamp(uint64_t stamp, const char *path)
{
	struct stat status;

	if (!path || stat(path, &status) != 0)
		return stamp;

	const uint64_t facts[] = { status.st_ino, (uint64_t)status.st_size,
				   (uint64_t)status.st_ctim.tv_sec,
				   (uint64_t)status.st_ctim.tv_nsec };

	return XXH3_64bits_withSeed(facts, sizeof(facts), stamp);
}

uint64_t key_files_stamp(const struct settings *settings)
{
	const char *named[] = { settings->tls_cert, settings->tls_key,   settings->tls_ca,
				settings->tls_crl,  keytab_of(settings), "/etc/krb5.conf" };
	struct text_list own = own_files(settings);
	uint64_t stamp = 0;

	for (size_t i = 0; i < COUNT_OF(named); i++)
		stamp = add_to_stamp(stamp, named[i]);
	for (size_t i = 0; i < own.count; i++)
		stamp = add_to_stamp(stamp, own.items[i]);
	text_list_clear(&own);
	return stamp;
}

static void touch_files(struct disk_task *task, void *settings)
{
	(void)task;
	key_files_stamp(settings);
}

bool key_files_answer(const struct settings *settings)
{
	return disk_task_run(touch_files, (void *)settings, NULL);
}

static void log_lines(const struct text_list *lines, enum log_level level, FILE *out)
{
	for (size_t i = 0; i < lines->count; i++) {
		char *safe = text_escaped(lines->items[i]);

		log_at(level, "%s", lines->items[i]);
		if (out)
			fprintf(out, "%s: %s\n", level == LOG_LEVEL_ERROR ? "error" : "warning",
				safe);
		free(safe);
	}
}

void key_report_log(const struct key_report *report, FILE *out)
{
	log_lines(&report->warnings, LOG_LEVEL_WARNING, out);
	log_lines(&report->errors, LOG_LEVEL_ERROR, out);
}
