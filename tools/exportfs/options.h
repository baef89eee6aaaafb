/* A rule's options as exportfs(8) spells them out, including those that shardnfs ignores. */
#pragma once

#include "server/exports/table.h"

/* Both return a list without parentheses, which the caller frees. */
char *options_as_written(const struct export_rule *rule);
char *options_spelled_out(const struct export_rule *rule);
