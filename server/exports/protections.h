/* What a rule demands of TLS and Kerberos, and whether the server has been set up for that. */
#pragma once

#include "server/exports/table.h"

/* What the server can offer, as a mask. */
enum export_protection {
	EXPORT_HAS_TLS = 1 << 0,
	EXPORT_HAS_AUTHORITY = 1 << 1, /* by which it checks clients' certificates */
	EXPORT_HAS_KERBEROS = 1 << 2,
};

/* Returns what the server lacks for any client to use the rule, or 0. */
enum export_protection export_lacks(const struct export_options *options, unsigned protections);

/* Describes that lack, and the fix. The caller frees it. */
char *export_describe_lack(const struct export_rule *rule, enum export_protection lacking);

void export_table_warn_of_lacks(const struct export_table *table, unsigned protections,
				struct export_diagnostics *diagnostics);

struct export_option_text {
	char text[sizeof("sec=sys:krb5:krb5i:krb5p:none")];
};

/* These give the rule's whole option, such as "sec=krb5:sys". Use `.text` within one expression. */
struct export_option_text export_show_sec(const struct export_options *options);
struct export_option_text export_show_xprtsec(const struct export_options *options);
