/* Suggests what was meant by an unknown option. */
#pragma once

#include "server/exports/diagnostics.h"

/* Reports one error. `known` lists the valid option names. */
void export_explain_unknown_option(const char *name, const char *const *known, size_t known_count,
				   const struct export_reporter *reporter);
