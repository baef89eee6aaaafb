/* The measurements as CSV: RFC 4180. */
#include <string.h>

#include "tools/bench/reports/writers.h"

/* A spreadsheet would run text that begins like a formula. */
static void write_text(const char *text, FILE *out)
{
	bool quoted = strpbrk(text, ",\" ;") != NULL;

	fputs(quoted ? "\"" : "", out);
	if (text[0] && strchr("=+-@", text[0]))
		fputc('\'', out);
	for (; *text; text++)
		fprintf(out, *text == '"' ? "%c\"" : "%c", *text);
	fputs(quoted ? "\"" : "", out);
}

static void write_cell(const char *key, const json_t *cell, FILE *out)
{
	if (json_is_string(cell))
		write_text(json_string_value(cell), out);
	else if (json_is_integer(cell))
		fprintf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(cell));
	else if (json_is_real(cell))
		fprintf(out, strcmp(key, "nfs-version") == 0 ? "%.1f" : "%.3f",
			json_real_value(cell));
	for (size_t i = 0; i < json_array_size(cell); i++)
		fprintf(out, "%s%s", i ? " " : "", json_string_value(json_array_get(cell, i)));
}

void csv_write(const struct report *report, FILE *out)
{
	const json_t *rows = json_object_get(report->document, "measurements");
	const char *key;
	json_t *cell;

	fputs("target", out);
	json_object_foreach (json_array_get(rows, 0), key, cell) {
		fprintf(out, ",%s", key);
	}
	fputs("\r\n", out);
	for (size_t i = 0; i < json_array_size(rows); i++) {
		write_cell("target", json_object_get(report->document, "target"), out);
		json_object_foreach (json_array_get(rows, i), key, cell) {
			fputc(',', out);
			write_cell(key, cell, out);
		}
		fputs("\r\n", out);
	}
}
