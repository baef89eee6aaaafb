/* Guesses what was meant by an option that does not exist. */
#pragma once

#include "server/exports/diagnostics.h"

/* Reports one error. `known` holds the names that do exist. */
void export_explain_unknown_option(const char *name, const char *const *known, size_t known_count,
				   const struct export_reporter *reporter);

/* Whether `word` is among `words`, in which each has a space on both sides. */
bool export_word_among(const char *word, const char *words);
