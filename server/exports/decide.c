/* Which rule applies to a caller, and what it says. */
#include <string.h>
#include <xxhash.h>

#include "server/base/clock.h"
#include "server/base/path.h"
#include "server/exports/clients/client.h"
#include "server/exports/internal.h"

/* MOUNT gives only a handle, and every call that uses that is checked in its turn. */
static bool may_use_transport(const struct export_options *options,
			      const struct export_caller *caller)
{
	return export_allows_transport(options, caller->transport) ||
	       caller->protocol == EXPORT_BY_MOUNT || caller->protocol == EXPORT_BY_ANY ||
	       (caller->protocol == EXPORT_BY_NLM && options->insecure_locks);
}

static enum export_verdict apply_rule(const struct export_options *options,
				      const struct export_caller *caller,
				      enum export_purpose purpose)
{
	const struct export_rights *rights = export_rights_of(options, caller);

	if (!may_use_transport(options, caller))
		return EXPORT_TRANSPORT_NOT_ALLOWED;
	if (options->secure && !(export_is_kerberos(caller->flavor) && rights->allowed) &&
	    !address_is_reserved_port(caller->address))
		return EXPORT_PORT_NOT_RESERVED;
	if (!rights->allowed && purpose != EXPORT_TO_PROBE)
		return EXPORT_FLAVOR_NOT_ALLOWED;
	return purpose == EXPORT_TO_CHANGE && !rights->writable ? EXPORT_READ_ONLY
								: EXPORT_ADMITTED;
}

static bool is_asked_for(const struct export_entry *entry, const struct export_caller *caller)
{
	return caller->asked_path && strcmp(caller->asked_path, entry->path) == 0;
}

/* The rules for certificates stand first. Without `names`, any of them will do. */
static const struct export_rule *rule_for_certificate(const struct export_entry *entry,
						      const char *names)
{
	for (size_t i = 0;
	     i < entry->rule_count && entry->rules[i].client->kind == EXPORT_CLIENT_CERTIFICATE;
	     i++)
		if (!names || export_client_has_certificate(entry->rules[i].client, names))
			return &entry->rules[i];
	return NULL;
}

/*
 * The rules gss/krb5, gss/krb5i and gss/krb5p stand last. The one for the caller's flavor replaces
 * a rule that refuses that flavor. A caller of NFS that has no rule at all gets any, which tells it
 * what to use.
 */
static const struct export_rule *rule_for_flavor(const struct export_entry *entry,
						 const struct export_caller *caller,
						 const struct export_rule *found)
{
	bool needs_telling = caller->protocol == EXPORT_BY_NFS ||
			     caller->protocol == EXPORT_BY_ANY || is_asked_for(entry, caller);
	const struct export_rule *other = NULL;

	for (size_t i = entry->rule_count;
	     i-- && entry->rules[i].client->kind == EXPORT_CLIENT_KERBEROS;) {
		other = &entry->rules[i];
		if (other->client->flavor == caller->flavor)
			return other;
	}
	return found || !needs_telling ? found : other;
}

/* The thread may still have an earlier caller's identity, which must not reach the name service. */
static enum export_match match_address(const struct exports *exports,
				       const struct export_entry *entry,
				       const struct address *address, bool nowait,
				       const struct export_rule **rule)
{
	enum export_match match = export_match(entry, address, false, rule);

	if (match != EXPORT_MATCH_WOULD_BLOCK || nowait)
		return match;
	fsal_act_as_self(exports->backend);
	return export_match(entry, address, true, rule);
}

static enum export_match match_rule(const struct exports *exports, const struct export_entry *entry,
				    const struct export_caller *caller, bool nowait,
				    const struct export_rule **rule)
{
	*rule = caller->certificate ? rule_for_certificate(entry, caller->certificate) : NULL;
	if (*rule)
		return EXPORT_MATCH;
	if (match_address(exports, entry, caller->address, nowait, rule) ==
	    EXPORT_MATCH_WOULD_BLOCK)
		return EXPORT_MATCH_WOULD_BLOCK;
	if ((!*rule || !(*rule)->options.rights[caller->flavor].allowed) &&
	    exports->protections & EXPORT_HAS_KERBEROS)
		*rule = rule_for_flavor(entry, caller, *rule);
	if (!*rule && is_asked_for(entry, caller))
		*rule = rule_for_certificate(entry, NULL);
	return *rule ? EXPORT_MATCH : EXPORT_NO_MATCH;
}

struct export_decision exports_decide(const struct exports *exports,
				      const struct export_entry *entry,
				      const struct export_caller *caller,
				      enum export_purpose purpose)
{
	struct export_decision decision = { EXPORT_NOT_EXPORTED, .entry = entry };

	if (!entry)
		return decision;

	enum export_match match =
		match_rule(exports, entry, caller, caller->nowait, &decision.rule);

	if (match != EXPORT_MATCH) {
		decision.verdict =
			match == EXPORT_NO_MATCH ? EXPORT_CLIENT_NOT_LISTED : EXPORT_UNDECIDED;
		return decision;
	}
	decision.lacking = export_lacks(&decision.rule->options, exports->protections);
	decision.verdict = decision.lacking ? EXPORT_PROTECTION_LACKING
					    : apply_rule(&decision.rule->options, caller, purpose);
	return decision;
}

const struct export_rule *exports_rule_for(const struct exports *exports,
					   const struct export_entry *entry,
					   const struct export_caller *caller)
{
	const struct export_rule *rule = NULL;

	if (entry)
		match_rule(exports, entry, caller, false, &rule);
	return rule;
}

bool exports_list_client(struct exports *exports, const struct export_caller *caller)
{
	struct exports_view view = exports_view(exports);
	const struct export_rule *rule = NULL;

	for (size_t i = 0; i < view.table->count && !rule; i++)
		match_rule(exports, &view.table->exports[i], caller, false, &rule);
	exports_view_close(&view);
	return rule != NULL;
}

/* Also true if the rule has no `mountpoint`. */
static bool mountpoint_is_mounted(const struct exports *exports, const struct export_rule *rule)
{
	return !rule->mountpoint || fsal_is_mount_point(exports->backend, rule->mountpoint);
}

struct export_decision exports_decide_root(const struct exports *exports,
					   const struct export_entry *entry,
					   const struct export_caller *caller)
{
	struct export_decision decision = exports_decide(exports, entry, caller, EXPORT_TO_PROBE);

	if (decision.verdict == EXPORT_ADMITTED && !mountpoint_is_mounted(exports, decision.rule))
		decision.verdict = EXPORT_NOT_MOUNTED;
	return decision;
}

enum export_verdict exports_check_mountpoint(struct exports *exports,
					     const struct export_rule *rule, bool nowait)
{
	if (!rule->mountpoint)
		return EXPORT_ADMITTED;

	uint64_t digest = XXH3_64bits(rule->mountpoint, strlen(rule->mountpoint));
	uint64_t this_second = digest + clock_now() / NS_PER_SECOND;
	_Atomic uint64_t *slot = &exports->seen_mounted[digest % MOUNTPOINT_SLOTS];

	if (*slot == this_second)
		return EXPORT_ADMITTED;
	if (nowait)
		return EXPORT_UNDECIDED;
	if (!mountpoint_is_mounted(exports, rule))
		return EXPORT_NOT_MOUNTED;
	*slot = this_second;
	return EXPORT_ADMITTED;
}

struct export_decision exports_decide_path(const struct exports *exports,
					   const struct export_table *table,
					   const struct export_caller *caller, const char *path)
{
	struct export_decision innermost = { .verdict = EXPORT_NOT_EXPORTED };

	for (const struct export_entry *entry = export_table_innermost(table, path); entry;
	     entry = export_table_outer(table, entry)) {
		struct export_decision decision = exports_decide_root(exports, entry, caller);

		if (decision.verdict != EXPORT_CLIENT_NOT_LISTED)
			return decision;
		if (!innermost.entry)
			innermost = decision;
	}
	return innermost;
}

struct export_decision exports_decide_crossing(const struct exports *exports,
					       const struct export_table *table,
					       const struct export_caller *caller,
					       const struct export_decision *from,
					       const char *mount_point)
{
	struct export_decision own =
		exports_decide_root(exports, export_table_find(table, mount_point), caller);
	bool crossmnt = from->rule->options.crossmnt;

	if (own.rule && (crossmnt || own.rule->options.nohide))
		return own;
	return (struct export_decision){ crossmnt ? EXPORT_ADMITTED : EXPORT_MOUNT_NOT_CROSSED,
					 from->entry, .rule = from->rule };
}
