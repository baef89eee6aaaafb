/* Parses the values of the options that are written as NAME=VALUE. */
#pragma once

#include "server/exports/diagnostics.h"
#include "server/exports/options.h"

enum {
	EXPORT_NOBODY = 65534
};

/* One option as it was written. */
struct export_written_option {
	const char *name;
	const char *value; /* NULL if there is no "=" */
	const struct export_reporter *reporter;
};

/* The list of a sec= or an xprtsec=, as values of enum export_flavor or enum export_transport. */
struct export_choices {
	uint8_t items[EXPORT_FLAVORS]; /* each once, in the order in which they were written */
	uint8_t count;
	unsigned mask; /* a bit for each */
};

void export_choices_add(struct export_choices *choices, unsigned choice);

/* Each of these reports one error and returns false if the value is invalid. Lists are added to. */
bool export_parse_sec(const struct export_written_option *option, struct export_choices *flavors);
bool export_parse_xprtsec(const struct export_written_option *option,
			  struct export_choices *transports);
bool export_parse_uid(const struct export_written_option *option, uint32_t *uid);
bool export_parse_gid(const struct export_written_option *option, uint32_t *gid);
bool export_parse_fsid(const struct export_written_option *option, char fsid[EXPORT_FSID_MAX]);
