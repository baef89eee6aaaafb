/* The options that have a value. */
#pragma once

#include "server/exports/file/option_parser.h"

enum {
	EXPORT_NOBODY = 65534
};

/* One option as it was written. */
struct export_setting {
	struct export_option_parser *parser;
	const char *name;
	const char *value; /* NULL without "=" */
	const struct export_reporter *reporter;
};

/* Each puts the value into the parser, or reports one error and returns false. */
bool export_take_sec(const struct export_setting *setting);
bool export_take_xprtsec(const struct export_setting *setting);
bool export_take_anonuid(const struct export_setting *setting);
bool export_take_anongid(const struct export_setting *setting);
bool export_take_fsid(const struct export_setting *setting);
bool export_take_mountpoint(const struct export_setting *setting);
bool export_refuse_id_list(const struct export_setting *setting);

/* Whether sec= or xprtsec= leaves only protections that we lack; if so, writes that option. */
bool export_find_unmet(const struct export_option_parser *parser, char unmet[EXPORT_UNMET_MAX]);
