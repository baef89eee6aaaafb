/* Putting a table together, for the readers of files and of flags. */
#pragma once

#include "server/exports/clients/client.h"
#include "server/exports/file/option_parser.h"
#include "server/exports/table.h"

/* Copies all that it is given. The rule belongs to the caller until it is added to a table. */
struct export_rule export_rule_make(const char *path, const struct export_client *client,
				    const struct export_option_parser *parser,
				    const struct export_place *place);
void export_rule_clear(struct export_rule *rule);

/* Warns if the rule demands a protection that this server lacks, and so admits no one. */
void export_rule_warn_if_unusable(const struct export_rule *rule,
				  struct export_diagnostics *diagnostics);

/* Reports an error and returns false if another path has the rule's fsid. */
bool export_table_check_fsid(const struct export_table *table, const char *path,
			     const struct export_rule *rule,
			     struct export_diagnostics *diagnostics);

/* Takes the rule over. Warns if an earlier rule leaves it nothing to decide. */
void export_table_add(struct export_table *table, const char *path, struct export_rule *rule,
		      struct export_diagnostics *diagnostics);
