#include "server/exports/audit.h"

#include <string.h>

#include "server/exports/clients/client.h"
#include "server/exports/clients/names.h"

static const char *advice_for_host(const char *name)
{
	if (strcmp(name, "lan") == 0)
		return "only --allow knows `lan`, so write the network as ADDRESS/BITS";
	if (!strchr(name, '.'))
		return "correct it, or if it is part of a path with spaces, put the path in quotes";
	return "correct it, or write its address";
}

static void audit_host(const char *name, const struct export_reporter *reporter)
{
	const struct export_question question = { EXPORT_ASK_ADDRESSES, name, "" };
	struct export_answer answer;

	if (export_names_ask(&question, true, &answer) && !answer.found)
		export_report(
			reporter, EXPORT_WARNING,
			"no address is known for the host `%s`, which will be tried again: %s",
			name, advice_for_host(name));
}

static void audit_netgroup(const char *name, const struct export_reporter *reporter)
{
	if (!export_names_resolver()->netgroup_has_members(name))
		export_report(reporter, EXPORT_WARNING,
			      "the netgroup `%s` is unknown or empty, and admits no one: check "
			      "`getent netgroup %s`",
			      name, name);
}

static void audit_rule(const struct export_rule *rule, struct export_diagnostics *diagnostics)
{
	const struct export_reporter reporter = { diagnostics, rule->place };

	if (rule->client->kind == EXPORT_CLIENT_HOST)
		audit_host(rule->client_text, &reporter);
	else if (rule->client->kind == EXPORT_CLIENT_NETGROUP)
		audit_netgroup(rule->client_text + strlen("@"), &reporter);
}

void export_table_audit(const struct export_table *table, const atomic_bool *stop,
			struct export_diagnostics *diagnostics)
{
	for (size_t i = 0; i < table->count; i++)
		for (size_t j = 0; j < table->exports[i].rule_count && !(stop && *stop); j++)
			audit_rule(&table->exports[i].rules[j], diagnostics);
}
