/* Options while they are being read: each list is applied on top of those before it. */
#pragma once

#include <limits.h>

#include "server/exports/diagnostics.h"
#include "server/exports/options.h"

/* Plain data: a client's parser starts as a copy of its line's. */
struct export_option_parser {
	unsigned flags; /* with every word so far applied */
	unsigned flavor_flags[EXPORT_FLAVORS];
	unsigned flavors; /* a bit for each that any sec= named */
	unsigned current_flavors; /* those of the last sec=, to which further words apply */
	unsigned default_flavors;
	unsigned transports; /* a bit for each that any xprtsec= named */
	uint32_t anonuid;
	uint32_t anongid;
	char fsid[EXPORT_FSID_MAX];
	bool needs_mountpoint;
	char mountpoint[PATH_MAX]; /* empty for the export's own path */
};

struct export_option_list {
	const char *text; /* without parentheses or dash */
	const unsigned *columns; /* of each byte of the text, or NULL */
	uint64_t *noted; /* which options have had their one note; starts as 0 */
};

/* The defaults. Without a sec= they allow AUTH_SYS, and AUTH_NONE too if `anonymous`. */
void export_option_parser_init(struct export_option_parser *parser, bool anonymous);

/* Stops at the first mistake, reports it and returns false. */
bool export_option_parser_apply(struct export_option_parser *parser,
				const struct export_option_list *list,
				const struct export_reporter *reporter);

struct export_options export_option_parser_finish(const struct export_option_parser *parser);

/* Whether `name` is an option, to tell one that has strayed from a host name. */
bool export_is_option(const char *name);
