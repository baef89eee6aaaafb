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

/*
 * Each of these reports one error and returns false if the value is invalid. The lists of sec= and
 * xprtsec= become bit masks, in which the bit of a flavor is 1 << enum export_flavor.
 */
bool export_parse_sec(const struct export_written_option *option, unsigned *flavors);
bool export_parse_xprtsec(const struct export_written_option *option, unsigned *transports);
bool export_parse_uid(const struct export_written_option *option, uint32_t *uid);
bool export_parse_gid(const struct export_written_option *option, uint32_t *gid);
bool export_parse_fsid(const struct export_written_option *option, char fsid[EXPORT_FSID_MAX]);

/*
 * Returns true if those masks allow only Kerberos or only TLS, which this server lacks, and writes
 * the option that is responsible to `unmet`. A mask of 0 means that the option was not given.
 */
bool export_find_unmet(unsigned flavors, unsigned transports, char unmet[EXPORT_UNMET_MAX]);
