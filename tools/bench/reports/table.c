#include "tools/bench/reports/table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/text.h"

/* Escaping makes the text safe on a terminal, and valid UTF-8 as JSON requires. */
void table_set_text(json_t *row, const char *key, const char *text)
{
	char *safe = text_escaped(text);

	json_object_set_new(row, key, json_string(safe));
	free(safe);
}

void table_set_number(json_t *row, const char *key, double number)
{
	json_object_set_new(row, key,
			    !isfinite(number)         ? json_null()
			    : number == floor(number) ? json_integer((json_int_t)number)
						      : json_real(number));
}

void table_set_confidence(json_t *row, struct confidence ratio)
{
	table_set_number(row, "ratio", ratio.estimate);
	table_set_number(row, "low", ratio.low);
	table_set_number(row, "high", ratio.high);
}

json_t *table_new(struct report *report, const char *title)
{
	json_t *table =
		must(json_pack("{s:s,s:[],s:[],s:[]}", "title", title, "columns", "rows", "notes"));

	json_array_append_new(json_object_get(report->document, "tables"), table);
	return table;
}

void table_add_column(json_t *table, const char *key, const char *heading, bool emulated)
{
	json_array_append_new(
		json_object_get(table, "columns"),
		json_pack("{s:s,s:s,s:b}", "key", key, "heading", heading, "emulated", emulated));
}

json_t *table_add_row(json_t *table)
{
	json_t *row = must(json_object());

	json_array_append_new(json_object_get(table, "rows"), row);
	return row;
}

void table_add_note(json_t *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_array_append_new(json_object_get(table, "notes"), json_vsprintf(format, arguments));
	va_end(arguments);
}

bool table_names_row(const char *key)
{
	return parameter_named(key) || strcmp(key, "rank") == 0;
}

struct cell_text table_show_cell(const json_t *cell)
{
	double number = json_number_value(cell);
	int decimals = json_is_integer(cell) || number >= 100 ? 0 : number >= 10 ? 1 : 2;
	struct cell_text shown = { "-" };

	if (json_is_string(cell))
		snprintf(shown.text, sizeof(shown.text), "%s", json_string_value(cell));
	else if (json_is_number(cell))
		snprintf(shown.text, sizeof(shown.text), "%.*f", decimals, number);
	return shown;
}
