#include "server/exports/file/option_values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/text.h"

enum {
	UUID_DIGITS = EXPORT_FSID_MAX - 1
};

/* An option whose value is a list of names, separated by colons. */
struct list_option {
	const char *name;
	const char *advice;
	const char *const *choices;
	unsigned count;
	const char *synonyms[2]; /* of the first choices, or NULL */
};

static const struct list_option sec_option = { "sec",
					       "sys, none, krb5, krb5i or krb5p",
					       export_flavor_names,
					       EXPORT_FLAVORS,
					       { "null", "unix" } };
static const struct list_option xprtsec_option = { "xprtsec", "none, tls or mtls",
						   export_transport_names,
						   .count = EXPORT_TRANSPORTS };

void export_choices_add(struct export_choices *choices, unsigned choice)
{
	if (!(choices->mask & 1U << choice))
		choices->items[choices->count++] = (uint8_t)choice;
	choices->mask |= 1U << choice;
}

static bool is_named(const char *known, const char *name, size_t length)
{
	return known && strlen(known) == length && memcmp(known, name, length) == 0;
}

/* Returns the list's count if there is no such choice. */
static unsigned find_choice(const struct list_option *list, const char *name, size_t length)
{
	unsigned i = 0;

	while (i < list->count && !is_named(list->choices[i], name, length) &&
	       !(i < COUNT_OF(list->synonyms) && is_named(list->synonyms[i], name, length)))
		i++;
	return i;
}

static bool parse_list(const struct list_option *list, const struct export_written_option *option,
		       struct export_choices *chosen)
{
	for (const char *name = option->value;; name++) {
		size_t length = strcspn(name, ":");
		unsigned choice = find_choice(list, name, length);

		if (choice == list->count)
			return export_parse_error(
				option->reporter,
				"%s= does not know `%.*s`: write %s, with colons between",
				list->name, (int)length, name, list->advice);
		export_choices_add(chosen, choice);
		name += length;
		if (!*name)
			return true;
	}
}

bool export_parse_sec(const struct export_written_option *option, struct export_choices *flavors)
{
	return parse_list(&sec_option, option, flavors);
}

bool export_parse_xprtsec(const struct export_written_option *option,
			  struct export_choices *transports)
{
	return parse_list(&xprtsec_option, option, transports);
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
