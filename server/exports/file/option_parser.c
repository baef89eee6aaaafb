#include "server/exports/file/option_parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/exports/clients/client.h"
#include "server/exports/file/spelling.h"

enum flag {
	WRITABLE = 1 << 0,
	ROOT_SQUASH = 1 << 1,
	ALL_SQUASH = 1 << 2,
	SECURE = 1 << 3,
	ASYNC = 1 << 4,
	CROSSMNT = 1 << 5,
	NOHIDE = 1 << 6,
	NORDIRPLUS = 1 << 7,
	INSECURE_LOCKS = 1 << 8,
	NO_ACL = 1 << 9,
};

enum value {
	NO_VALUE,
	NEEDS_VALUE,
	MAY_HAVE_VALUE,
};

/* A newly named flavor inherits all earlier options, even those written for another flavor. */
static bool set_sec(struct export_option_parser *parser,
		    const struct export_written_option *written)
{
	struct export_choices listed = { 0 };

	if (!export_parse_sec(written, &listed))
		return false;
	for (unsigned i = 0; i < listed.count; i++) {
		if (!(parser->flavors.mask & 1U << listed.items[i]))
			parser->flavor_flags[listed.items[i]] = parser->flags;
		export_choices_add(&parser->flavors, listed.items[i]);
	}
	parser->current_flavors = listed.mask;
	return true;
}

static bool set_xprtsec(struct export_option_parser *parser,
			const struct export_written_option *written)
{
	return export_parse_xprtsec(written, &parser->transports);
}

static bool set_anonuid(struct export_option_parser *parser,
			const struct export_written_option *written)
{
	return export_parse_uid(written, &parser->anonuid);
}

static bool set_anongid(struct export_option_parser *parser,
			const struct export_written_option *written)
{
	return export_parse_gid(written, &parser->anongid);
}

static bool set_fsid(struct export_option_parser *parser,
		     const struct export_written_option *written)
{
	return export_parse_fsid(written, parser->fsid);
}

static bool set_mountpoint(struct export_option_parser *parser,
			   const struct export_written_option *written)
{
	const char *path = written->value ? written->value : "";

	if ((path[0] && path[0] != '/') || strlen(path) >= PATH_MAX)
		return export_parse_error(
			written->reporter,
			"%s= needs an absolute path, not `%.200s`: write `%s` alone "
			"for the export's own",
			written->name, path, written->name);
	parser->needs_mountpoint = true;
	snprintf(parser->mountpoint, PATH_MAX, "%s", path);
	return true;
}

static bool refuse_id_list(struct export_option_parser *parser,
			   const struct export_written_option *written)
{
	(void)parser;
	return export_parse_error(
		written->reporter,
		"%s= is not enforced, and would leave those ids their rights: use "
		"root_squash or all_squash",
		written->name);
}

/* A row with only a name is accepted silently, because the server always behaves that way. */
static const struct option {
	const char *name;
	unsigned sets;
	unsigned clears;
	enum value value;
	bool (*set)(struct export_option_parser *parser,
		    const struct export_written_option *written);
	const char *why_no_effect;
} options[] = {
	{ "ro", .clears = WRITABLE },
	{ "rw", .sets = WRITABLE },
	{ "sync", .clears = ASYNC },
	{ "async", .sets = ASYNC },
	{ "secure", .sets = SECURE },
	{ "insecure", .clears = SECURE },
	{ "root_squash", .sets = ROOT_SQUASH },
	{ "no_root_squash", .clears = ROOT_SQUASH },
	{ "all_squash", .sets = ALL_SQUASH },
	{ "no_all_squash", .clears = ALL_SQUASH },
	{ "crossmnt", .sets = CROSSMNT },
	{ "nocrossmnt", .clears = CROSSMNT },
	{ "nohide", .sets = NOHIDE },
	{ "hide", .clears = NOHIDE },
	{ "nordirplus", .sets = NORDIRPLUS },
	{ "insecure_locks", .sets = INSECURE_LOCKS },
	{ "no_auth_nlm", .sets = INSECURE_LOCKS },
	{ "secure_locks", .clears = INSECURE_LOCKS },
	{ "auth_nlm", .clears = INSECURE_LOCKS },
	{ "acl", .clears = NO_ACL },
	{ "no_acl", .sets = NO_ACL },
	{ "anonuid", .value = NEEDS_VALUE, .set = set_anonuid },
	{ "anongid", .value = NEEDS_VALUE, .set = set_anongid },
	{ "fsid", .value = NEEDS_VALUE, .set = set_fsid },
	{ "sec", .value = NEEDS_VALUE, .set = set_sec },
	{ "xprtsec", .value = NEEDS_VALUE, .set = set_xprtsec },
	{ "mountpoint", .value = MAY_HAVE_VALUE, .set = set_mountpoint },
	{ "mp", .value = MAY_HAVE_VALUE, .set = set_mountpoint },
	{ "squash_uids", .value = MAY_HAVE_VALUE, .set = refuse_id_list },
	{ "squash_gids", .value = MAY_HAVE_VALUE, .set = refuse_id_list },
	{ .name = "wdelay" },
	{ .name = "no_subtree_check" },
	{ .name = "no_pnfs" },
	{ "no_wdelay", .why_no_effect = "writes are never held back" },
	{ "subtree_check",
	  .why_no_effect = "handles follow a file that is moved out of the export" },
	{ "sign_fh", .why_no_effect = "handles are always signed" },
	{ "zfs_snapdir", .why_no_effect = "snapshots are treated as any other sub-mount" },
	{ "pnfs", .why_no_effect = "shardnfs has no pNFS" },
	{ "security_label", .why_no_effect = "shardnfs serves no security labels" },
	{ "refer", .value = NEEDS_VALUE, .why_no_effect = "shardnfs has no referrals" },
	{ "replicas", .value = NEEDS_VALUE, .why_no_effect = "shardnfs has no referrals" },
	{ "reexport", .value = NEEDS_VALUE, .why_no_effect = "it is for the kernel's server" },
};

_Static_assert(COUNT_OF(options) <= 64, "export_option_list.noted has a bit for each option");

static const struct option *find_option(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (strcmp(options[i].name, name) == 0)
			return &options[i];
	return NULL;
}

bool export_is_option(const char *name)
{
	return find_option(name) != NULL;
}

static void explain_unknown(const struct export_written_option *written)
{
	const char *names[COUNT_OF(options)];

	for (size_t i = 0; i < COUNT_OF(options); i++)
		names[i] = options[i].name;
	export_explain_unknown_option(written->name, names, COUNT_OF(names), written->reporter);
}

static void change_flags(struct export_option_parser *parser, const struct option *option)
{
	parser->flags = (parser->flags | option->sets) & ~option->clears;
	parser->has_port_option |= ((option->sets | option->clears) & SECURE) != 0;
	for (unsigned flavor = 0; flavor < EXPORT_FLAVORS; flavor++) {
		unsigned *flags = &parser->flavor_flags[flavor];

		if (parser->current_flavors & 1U << flavor)
			*flags = (*flags | option->sets) & ~option->clears;
	}
}

static void note_once(const struct option *option, uint64_t *noted,
		      const struct export_reporter *reporter)
{
	uint64_t bit = UINT64_C(1) << (option - options);

	if (!(*noted & bit))
		export_report(reporter, EXPORT_NOTE, "`%s` has no effect: %s", option->name,
			      option->why_no_effect);
	*noted |= bit;
}

static bool apply_option(struct export_option_parser *parser,
			 const struct export_written_option *written, uint64_t *noted)
{
	const struct option *option = find_option(written->name);

	if (!option) {
		explain_unknown(written);
		return false;
	}
	if (option->value == NO_VALUE && written->value)
		return export_parse_error(
			written->reporter,
			"`%s` takes no value: remove `=%s`; clients are named apart "
			"from their options",
			option->name, written->value);
	if (option->value == NEEDS_VALUE && (!written->value || !written->value[0]))
		return export_parse_error(written->reporter, "`%s` needs a value: write %s=VALUE",
					  option->name, option->name);
	if (option->why_no_effect)
		note_once(option, noted, written->reporter);
	change_flags(parser, option);
	return !option->set || option->set(parser, written);
}

bool export_option_parser_apply(struct export_option_parser *parser,
				const struct export_option_list *list,
				const struct export_reporter *reporter)
{
	struct export_reporter here = *reporter;
	char *copy = must_strdup(list->text);
	char *rest = copy;
	bool ok = true;

	while (ok && rest) {
		char *value = strsep(&rest, ",");
		const char *name = strsep(&value, "=");

		if (!name[0] && !value)
			continue;
		if (list->columns)
			here.place.column = list->columns[name - copy];
		ok = apply_option(parser, &(struct export_written_option){ name, value, &here },
				  list->noted);
	}
	free(copy);
	return ok;
}

void export_option_parser_init(struct export_option_parser *parser, bool anonymous)
{
	*parser = (struct export_option_parser){
		.flags = ROOT_SQUASH | SECURE,
		.allows_anonymous = anonymous,
		.anonuid = EXPORT_NOBODY,
		.anongid = EXPORT_NOBODY,
	};
}

static void allow_flavor(struct export_options *result, enum export_flavor flavor, unsigned flags)
{
	result->flavors[result->flavor_count++] = (uint8_t)flavor;
	result->rights[flavor] = (struct export_rights){
		.allowed = true,
		.writable = flags & WRITABLE,
		.root_squash = flags & ROOT_SQUASH,
		.all_squash = flags & ALL_SQUASH,
	};

	/* Kerberos needs no reserved port. Of the other two, the stricter decides for both. */
	result->secure |= flags & SECURE && !export_is_kerberos(flavor);
}

/* A client takes the first flavor that it can use, so AUTH_NONE is offered last. */
static void allow_listed_flavors(const struct export_option_parser *parser,
				 struct export_options *result)
{
	for (unsigned i = 0; i < parser->flavors.count; i++) {
		enum export_flavor flavor = parser->flavors.items[i];

		if (flavor != EXPORT_AUTH_NONE)
			allow_flavor(result, flavor, parser->flavor_flags[flavor]);
	}
	if (parser->flavors.mask & 1U << EXPORT_AUTH_NONE)
		allow_flavor(result, EXPORT_AUTH_NONE, parser->flavor_flags[EXPORT_AUTH_NONE]);
}

static void allow_flavors(const struct export_option_parser *parser,
			  const struct export_client *client, struct export_options *result)
{
	if (client->kind == EXPORT_CLIENT_KERBEROS) {
		allow_flavor(result, client->flavor, parser->flags);
	} else if (parser->flavors.count) {
		allow_listed_flavors(parser, result);
	} else {
		allow_flavor(result, EXPORT_AUTH_SYS, parser->flags);
		if (parser->allows_anonymous)
			allow_flavor(result, EXPORT_AUTH_NONE, parser->flags);
	}
	if (export_needs_kerberos(result))
		result->secure = parser->flags & SECURE;
}

static struct export_options effective_options(const struct export_option_parser *parser,
					       const struct export_client *client)
{
	struct export_options result = {
		.transports = parser->transports.count ? (uint8_t)parser->transports.mask
						       : EXPORT_ANY_TRANSPORT,
		.anonuid = parser->anonuid,
		.anongid = parser->anongid,
		.async = parser->flags & ASYNC,
		.crossmnt = parser->flags & CROSSMNT,
		.nohide = parser->flags & NOHIDE,
		.nordirplus = parser->flags & NORDIRPLUS,
		.insecure_locks = parser->flags & INSECURE_LOCKS,
		.no_acl = parser->flags & NO_ACL,
	};

	snprintf(result.fsid, sizeof(result.fsid), "%s", parser->fsid);
	allow_flavors(parser, client, &result);

	/* Only root can read a client's key, and a roaming client's router changes its port. */
	if (client->kind == EXPORT_CLIENT_CERTIFICATE) {
		result.transports = 1U << EXPORT_MTLS;
		result.secure &= parser->has_port_option;
	}
	return result;
}

struct export_rule export_option_parser_make_rule(const struct export_option_parser *parser,
						  const char *path,
						  const struct export_client *client,
						  const struct export_place *place)
{
	struct export_options effective = effective_options(parser, client);
	const char *mountpoint = parser->mountpoint[0] ? parser->mountpoint : path;

	return export_rule_make(client, &effective, parser->needs_mountpoint ? mountpoint : NULL,
				place);
}
