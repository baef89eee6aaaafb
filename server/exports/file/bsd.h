/*
 * The exports syntax of the BSDs and macOS is recognised only to be refused: "/path host" is valid
 * in both, read-write there and read-only here, so no file can safely be read as either.
 */
#pragma once

#include "server/exports/diagnostics.h"
#include "server/exports/file/words.h"

/* For a BSD line, reports an error with the Linux lines that say the same, and returns false. */
bool export_check_not_bsd(const struct export_line *line, const struct export_reporter *reporter);
