/*
 * Recognizes the exports syntax of the BSDs and macOS, in order to refuse it. It cannot be accepted
 * beside Linux's: "/path host" is valid in both, but is read-write there and read-only here.
 */
#pragma once

#include "server/exports/diagnostics.h"
#include "server/exports/file/words.h"

/* Reports an error and returns false if the line is in BSD syntax. */
bool export_check_not_bsd(const struct export_line *line, const struct export_reporter *reporter);
