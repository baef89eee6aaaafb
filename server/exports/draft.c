#include "server/exports/draft.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/exports/spelling.h"

enum {
	NOBODY = 65534,
	UUID_DIGITS = EXPORT_FSID_MAX - 1,
};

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
};

enum choice {
	SEC_NONE = 1 << EXPORT_AUTH_NONE,
	SEC_SYS = 1 << EXPORT_AUTH_SYS,
	SEC_KRB5 = 1 << 2,
	SEC_KRB5I = 1 << 3,
	SEC_KRB5P = 1 << 4,
	XPRTSEC_NONE = 1 << 5,
	XPRTSEC_TLS = 1 << 6,
	XPRTSEC_MTLS = 1 << 7,
};

/* An option whose value is names between colons. */
struct menu {
	const char *option;
	const char *advice;
	struct {
		const char *name;
		enum choice bit;
	} choices[8]; /* ends with a NULL name */
};

static const struct menu sec_menu = {
	"sec",
	"sys, none, krb5, krb5i or krb5p",
	{ { "sys", SEC_SYS },
	  { "unix", SEC_SYS },
	  { "none", SEC_NONE },
	  { "null", SEC_NONE },
	  { "krb5", SEC_KRB5 },
	  { "krb5i", SEC_KRB5I },
	  { "krb5p", SEC_KRB5P } },
};

static const struct menu xprtsec_menu = {
	"xprtsec",
	"none, tls or mtls",
	{ { "none", XPRTSEC_NONE }, { "tls", XPRTSEC_TLS }, { "mtls", XPRTSEC_MTLS } },
};

/* One option as it was written. */
struct setting {
	struct export_draft *draft;
	const char *name;
	const char *value; /* NULL without "=" */
	const struct export_reporter *reporter;
};

static unsigned find_choice(const struct menu *menu, const char *name, size_t length)
{
	for (size_t i = 0; menu->choices[i].name; i++) {
		const char *known = menu->choices[i].name;

		if (strlen(known) == length && memcmp(known, name, length) == 0)
			return menu->choices[i].bit;
	}
	return 0;
}

/* Returns 0 after a mistake. */
static unsigned read_choices(const struct menu *menu, const struct setting *setting)
{
	unsigned chosen = 0;

	for (const char *name = setting->value;; name++) {
		size_t length = strcspn(name, ":");
		unsigned bit = find_choice(menu, name, length);

		if (!bit) {
			export_report(setting->reporter, EXPORT_ERROR,
				      "%s= does not know `%.*s`: write %s, with colons between",
				      menu->option, (int)length, name, menu->advice);
			return 0;
		}
		chosen |= bit;
		name += length;
		if (!*name)
			return chosen;
	}
}

static void show_choices(const struct menu *menu, unsigned chosen, char out[EXPORT_UNMET_MAX])
{
	char separator = '=';

	snprintf(out, EXPORT_UNMET_MAX, "%s", menu->option);
	for (size_t i = 0; menu->choices[i].name; i++) {
		size_t used = strlen(out);

		if (!(chosen & menu->choices[i].bit))
			continue;
		snprintf(out + used, EXPORT_UNMET_MAX - used, "%c%s", separator,
			 menu->choices[i].name);
		separator = ':';
	}
}

/* A flavor starts from all the words before it, whichever flavor those were for. */
static bool take_sec(const struct setting *setting)
{
	struct export_draft *draft = setting->draft;
	unsigned chosen = read_choices(&sec_menu, setting);

	for (unsigned flavor = 0; flavor < EXPORT_FLAVORS; flavor++)
		if (chosen & ~draft->flavors & 1U << flavor)
			draft->flavor_flags[flavor] = draft->flags;
	draft->flavors |= chosen;
	draft->current_flavors = chosen;
	return chosen != 0;
}

static bool take_xprtsec(const struct setting *setting)
{
	unsigned chosen = read_choices(&xprtsec_menu, setting);

	setting->draft->transports |= chosen;
	return chosen != 0;
}

/* Negative numbers count down from 2^32, as in the customary anonuid=-2. */
static bool read_32_bits(const char *text, int base, uint32_t *number)
{
	char *end;

	errno = 0;
	long long value = strtoll(text, &end, base);

	*number = (uint32_t)value;
	return !errno && end != text && !*end && value >= INT32_MIN && value <= UINT32_MAX;
}

static bool take_id(const struct setting *setting, const char *id_flag, uint32_t *id)
{
	if (!read_32_bits(setting->value, 10, id))
		return export_refuse(setting->reporter,
				     "%s= needs a 32-bit number, not `%s`: `id %s NAME` prints it",
				     setting->name, setting->value, id_flag);
	if (*id == UINT32_MAX)
		return export_refuse(setting->reporter,
				     "no user or group can have the id %s: write %s=%d for nobody",
				     setting->value, setting->name, NOBODY);
	return true;
}

static bool take_anonuid(const struct setting *setting)
{
	return take_id(setting, "-u", &setting->draft->anonuid);
}

static bool take_anongid(const struct setting *setting)
{
	return take_id(setting, "-g", &setting->draft->anongid);
}

static bool read_uuid(const char *text, char fsid[EXPORT_FSID_MAX])
{
	size_t digits = 0;

	for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
		if (ispunct(*next))
			continue;
		if (!isxdigit(*next) || digits == UUID_DIGITS)
			return false;
		fsid[digits++] = (char)tolower(*next);
	}
	fsid[digits] = '\0';
	return digits == UUID_DIGITS;
}

static bool take_fsid(const struct setting *setting)
{
	uint32_t number = 0;

	if (read_uuid(setting->value, setting->draft->fsid))
		return true;
	if (strcmp(setting->value, "root") != 0 && !read_32_bits(setting->value, 0, &number))
		return export_refuse(setting->reporter,
				     "`%s` is no fsid: write a 32-bit number, a UUID or `root`",
				     setting->value);
	snprintf(setting->draft->fsid, EXPORT_FSID_MAX, "%u", number);
	return true;
}

static bool take_mountpoint(const struct setting *setting)
{
	const char *path = setting->value ? setting->value : "";

	if ((path[0] && path[0] != '/') || strlen(path) >= PATH_MAX)
		return export_refuse(setting->reporter,
				     "%s= needs an absolute path, not `%.200s`: write `%s` alone "
				     "for the export's own",
				     setting->name, path, setting->name);
	setting->draft->needs_mountpoint = true;
	snprintf(setting->draft->mountpoint, PATH_MAX, "%s", path);
	return true;
}

static bool refuse_id_list(const struct setting *setting)
{
	return export_refuse(setting->reporter,
			     "%s= is not enforced, and would leave those ids their rights: use "
			     "root_squash or all_squash",
			     setting->name);
}

enum value {
	NO_VALUE,
	NEEDS_VALUE,
	MAY_HAVE_VALUE,
};

/* One with nothing but a name asks for what is always so. */
static const struct option {
	const char *name;
	unsigned sets;
	unsigned clears;
	enum value value;
	bool (*take)(const struct setting *setting);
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
	{ "anonuid", .value = NEEDS_VALUE, .take = take_anonuid },
	{ "anongid", .value = NEEDS_VALUE, .take = take_anongid },
	{ "fsid", .value = NEEDS_VALUE, .take = take_fsid },
	{ "sec", .value = NEEDS_VALUE, .take = take_sec },
	{ "xprtsec", .value = NEEDS_VALUE, .take = take_xprtsec },
	{ "mountpoint", .value = MAY_HAVE_VALUE, .take = take_mountpoint },
	{ "mp", .value = MAY_HAVE_VALUE, .take = take_mountpoint },
	{ "squash_uids", .value = MAY_HAVE_VALUE, .take = refuse_id_list },
	{ "squash_gids", .value = MAY_HAVE_VALUE, .take = refuse_id_list },
	{ .name = "wdelay" },
	{ .name = "no_subtree_check" },
	{ .name = "acl" },
	{ .name = "no_pnfs" },
	{ "no_wdelay", .why_no_effect = "writes are never held back" },
	{ "subtree_check", .why_no_effect = "signed handles keep clients inside the export" },
	{ "sign_fh", .why_no_effect = "handles are always signed" },
	{ "no_acl", .why_no_effect = "ACLs are always enforced, and never shown to clients" },
	{ "zfs_snapdir", .why_no_effect = "snapshots are treated as any other sub-mount" },
	{ "pnfs", .why_no_effect = "it is for NFSv4" },
	{ "security_label", .why_no_effect = "it is for NFSv4" },
	{ "refer", .value = NEEDS_VALUE, .why_no_effect = "it is for NFSv4" },
	{ "replicas", .value = NEEDS_VALUE, .why_no_effect = "it is for NFSv4" },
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

static void explain_unknown(const struct setting *setting)
{
	const char *names[COUNT_OF(options)];

	for (size_t i = 0; i < COUNT_OF(options); i++)
		names[i] = options[i].name;
	export_explain_unknown_option(setting->name, names, COUNT_OF(names), setting->reporter);
}

static void change_flags(struct export_draft *draft, const struct option *option)
{
	draft->flags = (draft->flags | option->sets) & ~option->clears;
	for (unsigned flavor = 0; flavor < EXPORT_FLAVORS; flavor++) {
		unsigned *flags = &draft->flavor_flags[flavor];

		if (draft->current_flavors & 1U << flavor)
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

static bool apply_setting(const struct setting *setting, uint64_t *noted)
{
	const struct option *option = find_option(setting->name);

	if (!option) {
		explain_unknown(setting);
		return false;
	}
	if (option->value == NO_VALUE && setting->value)
		return export_refuse(setting->reporter,
				     "`%s` takes no value: remove `=%s`; clients are named apart "
				     "from their options",
				     option->name, setting->value);
	if (option->value == NEEDS_VALUE && (!setting->value || !setting->value[0]))
		return export_refuse(setting->reporter, "`%s` needs a value: write %s=VALUE",
				     option->name, option->name);
	if (option->why_no_effect)
		note_once(option, noted, setting->reporter);
	change_flags(setting->draft, option);
	return !option->take || option->take(setting);
}

bool export_draft_apply(struct export_draft *draft, const struct export_option_list *list,
			const struct export_reporter *reporter)
{
	struct export_reporter here = *reporter;
	char *copy = must_strdup(list->text);
	char *rest = copy;
	bool good = true;

	while (good && rest) {
		char *value = strsep(&rest, ",");
		const char *name = strsep(&value, "=");

		if (!name[0] && !value)
			continue;
		if (list->columns)
			here.place.column = list->columns[name - copy];
		good = apply_setting(&(struct setting){ draft, name, value, &here }, list->noted);
	}
	free(copy);
	return good;
}

void export_draft_init(struct export_draft *draft, bool anonymous)
{
	*draft = (struct export_draft){
		.flags = ROOT_SQUASH | SECURE,
		.default_flavors = anonymous ? SEC_SYS | SEC_NONE : SEC_SYS,
		.anonuid = NOBODY,
		.anongid = NOBODY,
	};
}

static void grant_flavors(const struct export_draft *draft, struct export_options *result)
{
	unsigned flavors = draft->flavors ? draft->flavors : draft->default_flavors;

	for (unsigned flavor = 0; flavor < EXPORT_FLAVORS; flavor++) {
		unsigned flags = draft->flavors ? draft->flavor_flags[flavor] : draft->flags;

		if (!(flavors & 1U << flavor))
			continue;
		result->rights[flavor] = (struct export_rights){
			.allowed = true,
			.writable = flags & WRITABLE,
			.root_squash = flags & ROOT_SQUASH,
			.all_squash = flags & ALL_SQUASH,
		};
		/* The stricter wins, so that "sec=sys,sec=krb5,insecure" opens no port to sys. */
		result->secure |= (flags & SECURE) != 0;
	}
}

struct export_options export_draft_finish(const struct export_draft *draft)
{
	struct export_options result = {
		.anonuid = draft->anonuid,
		.anongid = draft->anongid,
		.async = draft->flags & ASYNC,
		.crossmnt = draft->flags & CROSSMNT,
		.nohide = draft->flags & NOHIDE,
		.nordirplus = draft->flags & NORDIRPLUS,
		.insecure_locks = draft->flags & INSECURE_LOCKS,
	};

	snprintf(result.fsid, sizeof(result.fsid), "%s", draft->fsid);
	if (draft->transports && !(draft->transports & XPRTSEC_NONE))
		show_choices(&xprtsec_menu, draft->transports, result.unmet);
	else if (draft->flavors && !(draft->flavors & (SEC_SYS | SEC_NONE)))
		show_choices(&sec_menu, draft->flavors, result.unmet);
	else
		grant_flavors(draft, &result);
	if (result.unmet[0])
		result.secure = draft->flags & SECURE;
	return result;
}
