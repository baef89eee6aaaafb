#include "server/exports/file/option_parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/exports/file/option_values.h"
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
	unsigned listed;

	if (!export_parse_sec(written, &listed))
		return false;
	for (unsigned flavor = 0; flavor < EXPORT_FLAVORS; flavor++)
		if (listed & ~parser->flavors & 1U << flavor)
			parser->flavor_flags[flavor] = parser->flags;
	parser->flavors |= listed;
	parser->current_flavors = listed;
	return true;
}

static bool set_xprtsec(struct export_option_parser *parser,
			const struct export_written_option *written)
{
	unsigned listed;

	if (!export_parse_xprtsec(written, &listed))
		return false;
	parser->transports |= listed;
	return true;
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
		.default_flavors = 1U << EXPORT_AUTH_SYS | (anonymous ? 1U << EXPORT_AUTH_NONE : 0),
		.anonuid = EXPORT_NOBODY,
		.anongid = EXPORT_NOBODY,
	};
}

static void fill_rights(const struct export_option_parser *parser, struct export_options *result)
{
	unsigned flavors = parser->flavors ? parser->flavors : parser->default_flavors;

	for (unsigned flavor = 0; flavor < EXPORT_FLAVORS; flavor++) {
		unsigned flags = parser->flavors ? parser->flavor_flags[flavor] : parser->flags;

		if (!(flavors & 1U << flavor))
			continue;
		result->rights[flavor] = (struct export_rights){
			.allowed = true,
			.writable = flags & WRITABLE,
			.root_squash = flags & ROOT_SQUASH,
			.all_squash = flags & ALL_SQUASH,
		};
		/*
		 * `secure` on any allowed flavor wins, so that "sec=sys,sec=krb5,insecure" does not
		 * let AUTH_SYS in from unreserved ports.
		 */
		result->secure |= (flags & SECURE) != 0;
	}
}

static struct export_options effective_options(const struct export_option_parser *parser)
{
	struct export_options result = {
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
	if (export_find_unmet(parser->flavors, parser->transports, result.unmet))
		result.secure = parser->flags & SECURE;
	else
		fill_rights(parser, &result);
	return result;
}

struct export_rule export_option_parser_make_rule(const struct export_option_parser *parser,
						  const char *path,
						  const struct export_client *client,
						  const struct export_place *place)
{
	struct export_options effective = effective_options(parser);
	const char *mountpoint = parser->mountpoint[0] ? parser->mountpoint : path;

	return export_rule_make(client, &effective, parser->needs_mountpoint ? mountpoint : NULL,
				place);
}
