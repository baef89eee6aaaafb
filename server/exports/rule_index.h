/*
 * Finds the rule for a client among an export's rules without going through them all. It holds
 * positions in the array of rules, which each function is given.
 */
#pragma once

#include "server/exports/table.h"

/* `most` is the number of rules that may be added. */
struct rule_index *rule_index_new(size_t most);
void rule_index_free(struct rule_index *index);

/* Add the rules in order of precedence, and before any other thread has the index. */
void rule_index_add(struct rule_index *index, const struct export_rule *rules, size_t position);

/* These return a rule for the same client, or the first for a larger network around it, or NULL. */
const struct export_rule *rule_index_same(const struct rule_index *index,
					  const struct export_rule *rules,
					  const struct export_client *client);
const struct export_rule *rule_index_shadowing(const struct rule_index *index,
					       const struct export_rule *rules,
					       const struct export_client *client);

/* As export_match(). */
enum export_match rule_index_match(struct rule_index *index, const struct export_rule *rules,
				   const struct address *peer, bool may_block,
				   const struct export_rule **rule);
