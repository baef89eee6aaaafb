#include "server/exports/protections.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/exports/clients/client.h"

const char *const export_flavor_names[EXPORT_FLAVORS] = { "none", "sys", "krb5", "krb5i", "krb5p" };
const char *const export_transport_names[EXPORT_TRANSPORTS] = { "none", "tls", "mtls" };

enum export_protection export_lacks(const struct export_options *options, unsigned protections)
{
	if (!export_allows_transport(options, EXPORT_CLEAR)) {
		if (!(protections & EXPORT_HAS_TLS))
			return EXPORT_HAS_TLS;
		if (!export_allows_transport(options, EXPORT_TLS) &&
		    !(protections & EXPORT_HAS_AUTHORITY))
			return EXPORT_HAS_AUTHORITY;
	}
	return export_needs_kerberos(options) && !(protections & EXPORT_HAS_KERBEROS)
		       ? EXPORT_HAS_KERBEROS
		       : 0;
}

static void append(struct export_option_text *option, const char *name)
{
	size_t used = strlen(option->text);

	snprintf(option->text + used, sizeof(option->text) - used, "%s%s",
		 option->text[used - 1] == '=' ? "" : ":", name);
}

struct export_option_text export_show_sec(const struct export_options *options)
{
	struct export_option_text option = { "sec=" };

	for (unsigned i = 0; i < options->flavor_count; i++)
		append(&option, export_flavor_names[options->flavors[i]]);
	return option;
}

struct export_option_text export_show_xprtsec(const struct export_options *options)
{
	struct export_option_text option = { "xprtsec=" };

	for (unsigned transport = 0; transport < EXPORT_TRANSPORTS; transport++)
		if (export_allows_transport(options, transport))
			append(&option, export_transport_names[transport]);
	return option;
}

char *export_describe_lack(const struct export_rule *rule, enum export_protection lacking)
{
	const struct export_options *options = &rule->options;

	if (lacking == EXPORT_HAS_KERBEROS)
		return must_format(
			"`%s` denies `%s` until Kerberos is set up: put an nfs/ key into "
			"the keytab",
			export_show_sec(options).text, rule->client_text);
	return must_format(
		"`%s` denies `%s` until %s", export_show_xprtsec(options).text, rule->client_text,
		lacking == EXPORT_HAS_TLS
			? "TLS is set up: run `shardnfsctl tls init`, or give --tls-cert and "
			  "--tls-key"
			: "there is an authority for clients' certificates: give --tls-ca");
}

static void warn_of_lack(const struct export_rule *rule, unsigned protections,
			 struct export_diagnostics *diagnostics)
{
	enum export_protection lacking = export_lacks(&rule->options, protections);

	if (!lacking)
		return;

	char *text = export_describe_lack(rule, lacking);

	export_report(&(struct export_reporter){ diagnostics, rule->place }, EXPORT_WARNING, "%s",
		      text);
	free(text);
}

void export_table_warn_of_lacks(const struct export_table *table, unsigned protections,
				struct export_diagnostics *diagnostics)
{
	for (size_t i = 0; i < table->count; i++)
		for (size_t j = 0; j < table->exports[i].rule_count; j++)
			warn_of_lack(&table->exports[i].rules[j], protections, diagnostics);
}
