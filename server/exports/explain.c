/* Decisions in words: for the log when a call is refused, and for `shardnfsctl why`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/base/counters.h"
#include "server/base/failures.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/text.h"
#include "server/exports/clients/client.h"
#include "server/exports/internal.h"
#include "server/exports/render.h"
#include "server/exports/ways.h"

/* Returns its address, or its first name as an exports file has it. The caller frees it. */
static char *client_of(const struct export_caller *caller)
{
	if (!caller->certificate)
		return must_strdup(address_show(caller->address).text);
	return must_format(EXPORT_CERTIFICATE_PREFIX "%.*s",
			   (int)strcspn(caller->certificate, "\n"), caller->certificate);
}

static char *not_listed(const struct export_entry *entry, const struct export_caller *caller)
{
	const struct export_rule *first = &entry->rules[0];
	bool is_from_flag = strncmp(first->origin, "--allow ", strlen("--allow ")) == 0;
	bool lacks_certificate =
		first->client->kind == EXPORT_CLIENT_CERTIFICATE && !caller->certificate;
	char *client = client_of(caller);
	char *reason = must_format(
		"%s is exported only to %s%s (%s): %sadd %s%s", entry->path, first->client_text,
		entry->rule_count > 1 ? " and others" : "", first->origin,
		!lacks_certificate                  ? ""
		: caller->protocol == EXPORT_BY_NLM ? "NFSv3's lock calls show no certificate, so "
						      "mount with vers=4 or nolock, or "
						    : "mount with xprtsec=mtls, or ",
		is_from_flag ? "--allow " : "the client ", client);

	free(client);
	return reason;
}

static char *wrong_transport(const struct export_rule *rule, const struct export_caller *caller)
{
	static const char *const uses[] = { "no TLS", "TLS without a certificate",
					    "TLS with a certificate" };

	if (caller->protocol == EXPORT_BY_NLM && caller->transport == EXPORT_CLEAR)
		return must_format("its lock calls use no TLS, as under NFSv3 on Linux: mount with "
				   "vers=4, or add `insecure_locks` (%s)",
				   rule->origin);
	return must_format(
		"it uses %s, and the export has `%s`: mount with that, or add `%s` to it (%s)",
		uses[caller->transport], export_show_xprtsec(&rule->options).text,
		export_transport_names[caller->transport], rule->origin);
}

static char *wrong_flavor(const struct export_rule *rule, enum export_flavor flavor)
{
	const char *name = export_flavor_names[flavor];

	return must_format("it uses %s: add `%s` to `sec=`, or mount with `%s` (%s)",
			   flavor == EXPORT_AUTH_SYS    ? "AUTH_SYS"
			   : flavor == EXPORT_AUTH_NONE ? "AUTH_NONE"
							: name,
			   name, export_show_sec(&rule->options).text, rule->origin);
}

static char *lack_of_protection(const struct export_decision *decision)
{
	char *lack = export_describe_lack(decision->rule, decision->lacking);
	char *reason = must_format("%s (%s)", lack, decision->rule->origin);

	free(lack);
	return reason;
}

/* Returns the cause of a refusal, the line that decided it, and the fix. The caller frees it. */
static char *reason_for(const struct export_decision *decision, const struct export_caller *caller,
			const char *path)
{
	const struct export_rule *rule = decision->rule;

	switch (decision->verdict) {
	case EXPORT_CLIENT_NOT_LISTED:
		return not_listed(decision->entry, caller);
	case EXPORT_PORT_NOT_RESERVED:
		return must_format("port %u is not reserved: add `insecure` (%s)",
				   caller->address->port, rule->origin);
	case EXPORT_PROTECTION_LACKING:
		return lack_of_protection(decision);
	case EXPORT_TRANSPORT_NOT_ALLOWED:
		return wrong_transport(rule, caller);
	case EXPORT_FLAVOR_NOT_ALLOWED:
		return wrong_flavor(rule, caller->flavor);
	case EXPORT_READ_ONLY:
		return must_format("it is exported read-only: add `rw` (%s)", rule->origin);
	case EXPORT_NOT_MOUNTED:
		return must_format(
			"%s is not a mount point: mount its disk, or remove `mountpoint` (%s)",
			rule->mountpoint, rule->origin);
	case EXPORT_MOUNT_NOT_CROSSED:
		return must_format("another filesystem is mounted there, which shows as an empty "
				   "directory: add `crossmnt` (%s)",
				   rule->origin);
	default:
		return must_strdup(
			strcmp(path, "/") == 0
				? "it is not in any export: have the client mount an export "
				  "by its full path, as `showmount -e` lists it"
				: "it is not in any export: correct the path, or export it");
	}
}

enum fsal_error exports_refuse(const struct export_decision *decision,
			       const struct export_caller *caller, const char *path)
{
	enum export_verdict verdict = decision->verdict;

	if (verdict == EXPORT_ADMITTED || verdict == EXPORT_UNDECIDED)
		return verdict == EXPORT_ADMITTED ? FSAL_OK : FSAL_WOULD_BLOCK;

	struct address_text client = address_show(caller->address);
	char *reason = reason_for(decision, caller, path);
	/* This text identifies repeats, so it leaves out the port, which differs each time. */
	char *topic = must_format(
		"%s %s %s", client.text,
		verdict == EXPORT_PORT_NOT_RESERVED ? decision->rule->origin : reason, path);

	counter_add(COUNT_REFUSALS);
	log_limited_on(topic, "refused %s at %s: %s", client.text, path, reason);
	if (verdict == EXPORT_TRANSPORT_NOT_ALLOWED || verdict == EXPORT_FLAVOR_NOT_ALLOWED ||
	    (verdict == EXPORT_CLIENT_NOT_LISTED && caller->certificate))
		failure_note(caller->address, caller->certificate, reason);
	free(topic);
	free(reason);
	if (verdict == EXPORT_NOT_EXPORTED || verdict == EXPORT_NOT_MOUNTED)
		return FSAL_STALE;
	return verdict == EXPORT_READ_ONLY ? FSAL_ROFS : FSAL_ACCES;
}

void exports_refuse_stranger(struct exports *exports, const struct export_caller *caller)
{
	struct exports_view view = exports_view(exports);
	const struct export_entry *only = view.table->count == 1 ? view.table->exports : NULL;

	if (only) {
		exports_refuse(&(struct export_decision){ EXPORT_CLIENT_NOT_LISTED, .entry = only },
			       caller, only->path);
	} else {
		char *client = client_of(caller);

		counter_add(COUNT_REFUSALS);
		log_limited("refused %s: no export lists it: add it to the one that it mounts",
			    client);
		free(client);
	}
	exports_view_close(&view);
}

bool exports_admit_to_any(struct exports *exports, const struct export_caller *caller)
{
	struct exports_view view = exports_view(exports);
	struct export_decision refusal = { EXPORT_CLIENT_NOT_LISTED, .entry = NULL };
	bool is_admitted = false;

	for (size_t i = 0; i < view.table->count && !is_admitted; i++) {
		const struct export_entry *entry = &view.table->exports[i];
		const struct export_rule *rule = exports_rule_for(exports, entry, caller);

		is_admitted = rule && export_allows_transport(&rule->options, caller->transport);
		if (rule && !is_admitted && !refusal.entry)
			refusal = exports_decide(exports, entry, caller, EXPORT_TO_PROBE);
	}
	if (!is_admitted && refusal.entry)
		exports_refuse(&refusal, caller, refusal.entry->path);
	else if (!is_admitted)
		exports_refuse_stranger(exports, caller);
	exports_view_close(&view);
	return is_admitted;
}

/* Describes why a client that an export admits cannot reach a directory in it, and the fix. */
static const char *mount_error_text(enum fsal_error error)
{
	switch (error) {
	case FSAL_NOENT:
		return "no such directory: make it, or correct the path";
	case FSAL_NOTDIR:
		return "the path leads through a file or a loop of links: mount a directory";
	case FSAL_ACCES:
		return "permission denied: mount a directory that the daemon may reach, outside "
		       "its "
		       "state directory";
	default:
		return fsal_error_text(error);
	}
}

void exports_log_mount_error(const struct export_caller *caller, const char *path,
			     enum fsal_error error)
{
	counter_add(COUNT_REFUSALS);
	log_limited("refused %s at %s: %s", address_show(caller->address).text, path,
		    mount_error_text(error));
}

/* Follows `path` down from its export, as a client's look-ups would, over each mount point. */
static enum fsal_error follow(const struct exports *exports, const struct export_table *table,
			      const struct export_caller *caller, char *path,
			      struct export_decision *decision)
{
	char *end = path + strlen(decision->entry->path);
	struct fsal_probe probe;
	enum fsal_error error = fsal_probe(exports->backend, decision->entry->path, &probe);

	while (!error && decision->verdict == EXPORT_ADMITTED && *end) {
		end = strchrnul(end + 1, '/');

		char kept = *end;

		*end = '\0';
		error = fsal_probe(exports->backend, path, &probe);
		if (!error && probe.is_mount_point)
			*decision = exports_decide_crossing(exports, table, caller, decision, path);
		*end = kept;
	}
	return error;
}

static void describe_rights(FILE *out, const struct exports *exports,
			    const struct export_options *options)
{
	enum export_flavor flavor = export_usual_flavor(options);
	const struct export_rights *rights = export_usual_rights(options);

	fprintf(out, "may %s", rights->writable ? "read and write" : "read (to write, add `rw`)");
	if (!fsal_acts_as_callers(exports->backend))
		fprintf(out, ", with the rights of user %u", geteuid());
	else if (rights->all_squash || flavor == EXPORT_AUTH_NONE)
		fprintf(out, ", with every user as %u:%u", options->anonuid, options->anongid);
	else if (rights->root_squash)
		fprintf(out, ", with root as %u:%u", options->anonuid, options->anongid);
	else
		fputs(", with root as root", out);
	fputs(options->secure && !export_is_kerberos(flavor)
		      ? ", from a port below 1024 (for any port, add `insecure`)"
		      : ", from any port",
	      out);
	if (!export_allows_transport(options, EXPORT_CLEAR))
		fprintf(out, ", only with `%s`", export_show_xprtsec(options).text);
	if (export_needs_kerberos(options))
		fprintf(out, ", only with `%s`", export_show_sec(options).text);
	fputc('\n', out);
}

static void describe_verdict(FILE *out, const struct exports *exports,
			     const struct export_decision *decision,
			     const struct export_caller *caller, const char *path)
{
	if (decision->verdict == EXPORT_ADMITTED) {
		describe_rights(out, exports, &decision->rule->options);
	} else {
		char *reason = reason_for(decision, caller, path);
		char *safe = text_escaped(reason);

		fprintf(out, "is refused: %s\n", safe);
		free(safe);
		free(reason);
	}
	if (decision->rule) {
		char *options = export_render_options(decision->entry, decision->rule);

		fprintf(out, "decided by %s: ", decision->rule->origin);
		export_write_word(out, decision->entry->path);
		fprintf(out, " %s(%s)\n", decision->rule->client_text, options);
		free(options);
	}
}

/* Replaces *real, if the path is in none of the client's exports but exists below its fsid=0. */
static void try_as_short_path(struct exports *exports, const struct export_caller *caller,
			      const char *short_root, char **real)
{
	char *joined = must_format("%s%s", short_root, *real);
	struct fsal_probe probe;

	path_tidy(joined);
	if (!exports_contain(exports, caller, *real) &&
	    fsal_probe(exports->backend, joined, &probe) == FSAL_OK) {
		free(*real);
		exports_real_path(exports, caller, joined, real);
	}
	free(joined);
}

static void describe_version_4(FILE *out, const char *short_root, const char *real)
{
	const char *below = short_root ? path_under(short_root, real) : NULL;

	if (!below || strcmp(short_root, "/") == 0)
		return;

	char *short_path = must_format("/%s", below);

	fputs("over NFSv4 it may also mount that as ", out);
	export_write_word(out, short_path);
	fputs(", since ", out);
	export_write_word(out, short_root);
	fputs(" has `fsid=0`\n", out);
	free(short_path);
}

static enum export_transport usual_transport(const struct export_options *options)
{
	return (enum export_transport)__builtin_ctz(options->transports);
}

struct export_explanation exports_explain(struct exports *exports,
					  const struct export_caller *client, const char *path,
					  bool version_4, bool to_mount)
{

	struct export_caller caller = { client->address, EXPORT_AUTH_SYS,
					.certificate = client->certificate,
					.protocol = EXPORT_BY_ANY };
	char *short_root =
		version_4 ? exports_short_root(exports, &caller, &(bool){ false }) : NULL;
	char *real;

	exports_real_path(exports, &caller, path, &real);
	if (short_root)
		try_as_short_path(exports, &caller, short_root, &real);

	struct exports_view view = exports_view(exports);
	struct export_decision decision = exports_decide_path(exports, view.table, &caller, real);
	const struct export_entry *entered = decision.entry;
	enum fsal_error error = decision.verdict == EXPORT_ADMITTED
					? follow(exports, view.table, &caller, real, &decision)
					: FSAL_OK;
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));
	char *name = client_of(&caller);

	fprintf(out, "%s at ", name);
	free(name);
	export_write_word(out, real);
	fputc(' ', out);
	describe_verdict(out, exports, &decision, &caller, real);
	if (caller.certificate && decision.verdict == EXPORT_ADMITTED)
		fputs("that holds unless its certificate is revoked or has expired: see "
		      "`shardnfsctl tls list`\n",
		      out);
	if (error && to_mount)
		fprintf(out, "but the path cannot be mounted: %s\n", mount_error_text(error));
	else if (!error && decision.verdict == EXPORT_ADMITTED)
		describe_version_4(out, short_root, real);
	fclose(out);
	free(short_root);

	bool is_admitted = decision.verdict == EXPORT_ADMITTED && !(error && to_mount);
	struct export_explanation explanation = {
		must(text),
		real,
		is_admitted ? must_strdup(entered->path) : NULL,
		decision.rule ? must_strdup(decision.rule->origin) : NULL,
		is_admitted && export_usual_rights(&decision.rule->options)->writable,
		is_admitted ? export_usual_flavor(&decision.rule->options) : EXPORT_AUTH_SYS,
		is_admitted ? usual_transport(&decision.rule->options) : EXPORT_CLEAR,
	};

	exports_view_close(&view);
	return explanation;
}
