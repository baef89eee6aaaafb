/* Finding the keys for NFS in a keytab. */
#include <errno.h>
#include <krb5.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "server/rpc/kerberos/kerberos.h"

/* A principal has an entry for each cipher and each version, and each version is told once. */
static void note_entry(krb5_context library, const krb5_keytab_entry *entry, struct text_list *keys)
{
	char *name = NULL;

	if (krb5_unparse_name(library, entry->principal, &name) != 0)
		return;

	char *key = must_format("%s, key version %u", name, entry->vno);
	bool is_new = strncmp(name, "nfs/", strlen("nfs/")) == 0;

	for (size_t i = 0; is_new && i < keys->count; i++)
		is_new = strcmp(keys->items[i], key) != 0;
	if (is_new)
		text_list_add(keys, key);
	free(key);
	krb5_free_unparsed_name(library, name);
}

static krb5_error_code list_keys(krb5_context library, const char *path, struct text_list *keys)
{
	char *name = must_format("FILE:%s", path);
	krb5_keytab keytab;
	krb5_kt_cursor cursor;
	krb5_keytab_entry entry;
	krb5_error_code error = krb5_kt_resolve(library, name, &keytab);

	free(name);
	if (error)
		return error;
	error = krb5_kt_start_seq_get(library, keytab, &cursor);
	if (!error) {
		while (!(error = krb5_kt_next_entry(library, keytab, &entry, &cursor))) {
			note_entry(library, &entry, keys);
			krb5_free_keytab_entry_contents(library, &entry);
		}
		krb5_kt_end_seq_get(library, keytab, &cursor);
	}
	krb5_kt_close(library, keytab);
	return error == KRB5_KT_END ? 0 : error;
}

/* Returns NULL, or the problem for the caller to free. */
static char *read_keytab(const char *path, struct text_list *keys)
{
	krb5_context library = NULL;
	krb5_error_code error = krb5_init_context(&library);

	if (!error)
		error = list_keys(library, path, keys);

	const char *message = error ? krb5_get_error_message(library, error) : NULL;
	char *problem = message ? must_strdup(message) : NULL;

	krb5_free_error_message(library, message);
	krb5_free_context(library);
	return problem;
}

bool kerberos_examine_keytab(const char *path, bool is_required, struct key_report *report)
{
	struct text_list keys = { 0 };
	struct stat status = { 0 };
	char *problem = stat(path, &status) != 0   ? must_strdup(strerror(errno))
			: !S_ISREG(status.st_mode) ? must_strdup("it is not a file")
						   : read_keytab(path, &keys);
	bool has_key = keys.count > 0;

	/* A user who runs the daemon or --check cannot read the machine's own keytab. */
	bool is_worth_telling =
		has_key || is_required || (status.st_size && access(path, R_OK) == 0);

	for (size_t i = 0; i < keys.count; i++)
		text_list_add_format(&report->facts, "Kerberos is offered with %s, from %s",
				     keys.items[i], path);
	if (has_key && status.st_mode & S_IROTH)
		text_list_add_format(&report->warnings,
				     "any user can read the keys in %s: run chmod 600 on it", path);
	if (problem && is_worth_telling)
		text_list_add_format(has_key || !is_required ? &report->warnings : &report->errors,
				     "cannot read the keytab %s: %s", path, problem);
	else if (!has_key && is_required)
		text_list_add_format(
			&report->errors,
			"the keytab %s has no nfs/ key: add one with kadmin's `ktadd nfs/HOST`",
			path);
	text_list_clear(&keys);
	free(problem);
	return has_key;
}
