#include "server/exports/file/option_values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/text.h"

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

/* An option whose value is a list of names, separated by colons. */
struct list_option {
	const char *name;
	const char *advice;
	struct {
		const char *name;
		enum choice bit;
	} choices[8]; /* ends with a NULL name */
};

static const struct list_option sec_option = {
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

static const struct list_option xprtsec_option = {
	"xprtsec",
	"none, tls or mtls",
	{ { "none", XPRTSEC_NONE }, { "tls", XPRTSEC_TLS }, { "mtls", XPRTSEC_MTLS } },
};

static unsigned find_choice(const struct list_option *list, const char *name, size_t length)
{
	for (size_t i = 0; list->choices[i].name; i++) {
		const char *known = list->choices[i].name;

		if (strlen(known) == length && memcmp(known, name, length) == 0)
			return list->choices[i].bit;
	}
	return 0;
}

/* Returns a bit for each name in the list, or 0 after reporting an error. */
static unsigned parse_list(const struct list_option *list,
			   const struct export_written_option *option)
{
	unsigned chosen = 0;

	for (const char *name = option->value;; name++) {
		size_t length = strcspn(name, ":");
		unsigned bit = find_choice(list, name, length);

		if (!bit) {
			export_report(option->reporter, EXPORT_ERROR,
				      "%s= does not know `%.*s`: write %s, with colons between",
				      list->name, (int)length, name, list->advice);
			return 0;
		}
		chosen |= bit;
		name += length;
		if (!*name)
			return chosen;
	}
}

static void format_list(const struct list_option *list, unsigned chosen, char out[EXPORT_UNMET_MAX])
{
	char separator = '=';

	snprintf(out, EXPORT_UNMET_MAX, "%s", list->name);
	for (size_t i = 0; list->choices[i].name; i++) {
		size_t used = strlen(out);

		if (!(chosen & list->choices[i].bit))
			continue;
		snprintf(out + used, EXPORT_UNMET_MAX - used, "%c%s", separator,
			 list->choices[i].name);
		separator = ':';
	}
}

bool export_parse_sec(const struct export_written_option *option, unsigned *flavors)
{
	*flavors = parse_list(&sec_option, option);
	return *flavors != 0;
}

bool export_parse_xprtsec(const struct export_written_option *option, unsigned *transports)
{
	*transports = parse_list(&xprtsec_option, option);
	return *transports != 0;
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

static bool parse_id(const struct export_written_option *option, const char *id_flag, uint32_t *id)
{
	if (!read_32_bits(option->value, 10, id))
		return export_parse_error(
			option->reporter,
			"%s= needs a 32-bit number, not `%s`: `id %s NAME` prints it", option->name,
			option->value, id_flag);
	if (*id == UINT32_MAX) {
		*id = EXPORT_NOBODY;
		export_report(
			option->reporter, EXPORT_WARNING,
			"no user or group can have the id %s, so it is taken as nobody: write "
			"%s=%u",
			option->value, option->name, *id);
	}
	return true;
}

bool export_parse_uid(const struct export_written_option *option, uint32_t *uid)
{
	return parse_id(option, "-u", uid);
}

bool export_parse_gid(const struct export_written_option *option, uint32_t *gid)
{
	return parse_id(option, "-g", gid);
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

bool export_parse_fsid(const struct export_written_option *option, char fsid[EXPORT_FSID_MAX])
{
	uint32_t small = 0;
	uint64_t number;

	if (read_uuid(option->value, fsid))
		return true;
	if (strcmp(option->value, "root") == 0 || read_32_bits(option->value, 0, &small))
		number = small;
	else if (!text_to_number(option->value, &number))
		return export_parse_error(
			option->reporter,
			"`%s` is no fsid: write a 64-bit number, a UUID or `root`", option->value);
	snprintf(fsid, EXPORT_FSID_MAX, "%" PRIu64, number);
	return true;
}

bool export_find_unmet(unsigned flavors, unsigned transports, char unmet[EXPORT_UNMET_MAX])
{
	unmet[0] = '\0';
	if (transports && !(transports & XPRTSEC_NONE))
		format_list(&xprtsec_option, transports, unmet);
	else if (flavors && !(flavors & (SEC_SYS | SEC_NONE)))
		format_list(&sec_option, flavors, unmet);
	return unmet[0] != '\0';
}
