/* Parses lists of options. Each list is applied on top of the lists before it. */
#pragma once

#include <limits.h>

#include "server/exports/file/option_values.h"
#include "server/exports/table.h"

/* Holds no pointers, so that each client can start from a copy of its line's defaults. */
struct export_option_parser {
	unsigned flags; /* the result of all options so far, whichever flavor they were for */
	unsigned flavor_flags[EXPORT_FLAVORS];
	struct export_choices flavors; /* that any sec= has named */
	unsigned current_flavors; /* those of the last sec=, to which later options apply */
	bool allows_anonymous; /* if there is no sec= */
	struct export_choices transports; /* that any xprtsec= has named */
	bool has_port_option; /* `secure` or `insecure` has been written */
	uint32_t anonuid;
	uint32_t anongid;
	char fsid[EXPORT_FSID_MAX];
	bool needs_mountpoint;
	char mountpoint[PATH_MAX]; /* empty for the export's own path */
};

struct export_option_list {
	const char *text; /* without parentheses or dash */
	const unsigned *columns; /* the column in the file of each byte of `text`, or NULL */
	uint64_t *noted; /* a bit for each option already reported as having no effect */
};

/* Sets the defaults. Without a sec= they allow AUTH_SYS, and also AUTH_NONE if `anonymous`. */
void export_option_parser_init(struct export_option_parser *parser, bool anonymous);

/* Stops at the first mistake, reports it and returns false. */
bool export_option_parser_apply(struct export_option_parser *parser,
				const struct export_option_list *list,
				const struct export_reporter *reporter);

/* Returns the rule that exports `path` to `client` with the options parsed so far. */
struct export_rule export_option_parser_make_rule(const struct export_option_parser *parser,
						  const char *path,
						  const struct export_client *client,
						  const struct export_place *place);

/* Whether `name` is an option. Used to notice an option that was written in a client's place. */
bool export_is_option(const char *name);
