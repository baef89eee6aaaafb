#include "server/exports/file/option_values.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	UUID_DIGITS = EXPORT_FSID_MAX - 1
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
static unsigned read_choices(const struct menu *menu, const struct export_setting *setting)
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
bool export_take_sec(const struct export_setting *setting)
{
	struct export_option_parser *parser = setting->parser;
	unsigned chosen = read_choices(&sec_menu, setting);

	for (unsigned flavor = 0; flavor < EXPORT_FLAVORS; flavor++)
		if (chosen & ~parser->flavors & 1U << flavor)
			parser->flavor_flags[flavor] = parser->flags;
	parser->flavors |= chosen;
	parser->current_flavors = chosen;
	return chosen != 0;
}

bool export_take_xprtsec(const struct export_setting *setting)
{
	unsigned chosen = read_choices(&xprtsec_menu, setting);

	setting->parser->transports |= chosen;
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

static bool take_id(const struct export_setting *setting, const char *id_flag, uint32_t *id)
{
	if (!read_32_bits(setting->value, 10, id))
		return export_refuse(setting->reporter,
				     "%s= needs a 32-bit number, not `%s`: `id %s NAME` prints it",
				     setting->name, setting->value, id_flag);
	if (*id == UINT32_MAX) {
		*id = EXPORT_NOBODY;
		export_report(
			setting->reporter, EXPORT_WARNING,
			"no user or group can have the id %s, so it is taken as nobody: write "
			"%s=%u",
			setting->value, setting->name, *id);
	}
	return true;
}

bool export_take_anonuid(const struct export_setting *setting)
{
	return take_id(setting, "-u", &setting->parser->anonuid);
}

bool export_take_anongid(const struct export_setting *setting)
{
	return take_id(setting, "-g", &setting->parser->anongid);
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

bool export_take_fsid(const struct export_setting *setting)
{
	uint32_t number = 0;

	if (read_uuid(setting->value, setting->parser->fsid))
		return true;
	if (strcmp(setting->value, "root") != 0 && !read_32_bits(setting->value, 0, &number))
		return export_refuse(setting->reporter,
				     "`%s` is no fsid: write a 32-bit number, a UUID or `root`",
				     setting->value);
	snprintf(setting->parser->fsid, EXPORT_FSID_MAX, "%u", number);
	return true;
}

bool export_take_mountpoint(const struct export_setting *setting)
{
	const char *path = setting->value ? setting->value : "";

	if ((path[0] && path[0] != '/') || strlen(path) >= PATH_MAX)
		return export_refuse(setting->reporter,
				     "%s= needs an absolute path, not `%.200s`: write `%s` alone "
				     "for the export's own",
				     setting->name, path, setting->name);
	setting->parser->needs_mountpoint = true;
	snprintf(setting->parser->mountpoint, PATH_MAX, "%s", path);
	return true;
}

bool export_refuse_id_list(const struct export_setting *setting)
{
	return export_refuse(setting->reporter,
			     "%s= is not enforced, and would leave those ids their rights: use "
			     "root_squash or all_squash",
			     setting->name);
}

bool export_find_unmet(const struct export_option_parser *parser, char unmet[EXPORT_UNMET_MAX])
{
	unmet[0] = '\0';
	if (parser->transports && !(parser->transports & XPRTSEC_NONE))
		show_choices(&xprtsec_menu, parser->transports, unmet);
	else if (parser->flavors && !(parser->flavors & (SEC_SYS | SEC_NONE)))
		show_choices(&sec_menu, parser->flavors, unmet);
	return unmet[0] != '\0';
}
