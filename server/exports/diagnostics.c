#include "server/exports/diagnostics.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/base/text.h"

enum {
	TEXT_MAX = 4096
};

void export_report(const struct export_reporter *reporter, enum export_severity severity,
		   const char *format, ...)
{
	struct export_diagnostics *list = reporter->diagnostics;
	struct export_diagnostic added = { .severity = severity, .place = reporter->place };
	char message[TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	added.message = must_strdup(message);
	added.place.file = must_strdup(reporter->place.file);

	list->items = must_resize(list->items, list->count + 1, sizeof(*list->items));
	list->items[list->count++] = added;
	list->errors += severity == EXPORT_ERROR;
}

static char *format_with_label(const struct export_diagnostic *diagnostic, const char *label)
{
	const struct export_place *place = &diagnostic->place;

	if (!place->line)
		return must_format("%s: %s%s", place->file, label, diagnostic->message);
	return must_format("%s:%u:%u: %s%s", place->file, place->line, place->column, label,
			   diagnostic->message);
}

static const char *const labels[] = {
	[EXPORT_ERROR] = "error: ",
	[EXPORT_WARNING] = "warning: ",
	[EXPORT_NOTE] = "note: ",
};

char *export_diagnostic_text(const struct export_diagnostic *diagnostic)
{
	char *raw = format_with_label(diagnostic, labels[diagnostic->severity]);
	char escaped[TEXT_MAX];

	text_escape(escaped, sizeof(escaped), raw);
	free(raw);
	return must_strdup(escaped);
}

void export_diagnostics_log(const struct export_diagnostics *diagnostics)
{
	static const enum log_level levels[] = {
		[EXPORT_ERROR] = LOG_LEVEL_ERROR,
		[EXPORT_WARNING] = LOG_LEVEL_WARNING,
		[EXPORT_NOTE] = LOG_LEVEL_INFO,
	};

	for (size_t i = 0; i < diagnostics->count; i++) {
		enum export_severity severity = diagnostics->items[i].severity;
		/* The log labels warnings itself. */
		const char *label = severity == EXPORT_WARNING ? "" : labels[severity];
		char *text = format_with_label(&diagnostics->items[i], label);

		log_at(levels[severity], "%s", text);
		free(text);
	}
}

void export_diagnostics_clear(struct export_diagnostics *diagnostics)
{
	for (size_t i = 0; i < diagnostics->count; i++) {
		free(diagnostics->items[i].place.file);
		free(diagnostics->items[i].message);
	}
	free(diagnostics->items);
	*diagnostics = (struct export_diagnostics){ 0 };
}
