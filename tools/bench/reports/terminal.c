/* Tables as plain text. */
#include <string.h>

#include "tools/bench/reports/table.h"
#include "tools/bench/reports/writers.h"

enum {
	COLUMNS_MAX = PARAMETERS + METRICS + 8
};

struct layout {
	size_t count;
	const char *keys[COLUMNS_MAX];
	struct cell_text headings[COLUMNS_MAX];
	int widths[COLUMNS_MAX];
	bool any_emulated;
};

static void lay_out(const json_t *table, struct layout *layout)
{
	const json_t *columns = json_object_get(table, "columns");
	const json_t *rows = json_object_get(table, "rows");

	*layout = (struct layout){ .count = json_array_size(columns) };
	for (size_t i = 0; i < layout->count; i++) {
		const json_t *column = json_array_get(columns, i);
		bool emulated = json_is_true(json_object_get(column, "emulated"));
		int width = snprintf(layout->headings[i].text, sizeof(layout->headings[i].text),
				     "%s%s", json_string_value(json_object_get(column, "heading")),
				     emulated ? "*" : "");

		layout->keys[i] = json_string_value(json_object_get(column, "key"));
		for (size_t j = 0; j < json_array_size(rows); j++) {
			int length =
				(int)strlen(table_show_cell(json_object_get(json_array_get(rows, j),
									    layout->keys[i]))
						    .text);

			width = length > width ? length : width;
		}
		layout->widths[i] = width;
		layout->any_emulated |= emulated;
	}
}

static void write_row(const struct layout *layout, const json_t *row, FILE *out)
{
	const char *reason = json_string_value(json_object_get(row, "not_carried"));

	for (size_t i = 0; i < layout->count && !(reason && !parameter_named(layout->keys[i])); i++)
		fprintf(out, "  %*s", layout->widths[i],
			row ? table_show_cell(json_object_get(row, layout->keys[i])).text
			    : layout->headings[i].text);
	if (reason)
		fprintf(out, "  not carried: %s", reason);
	fputc('\n', out);
}

/* A single row with many columns is easier to read with a line for each column. */
static void write_downwards(const struct layout *layout, const json_t *row, FILE *out)
{
	for (size_t i = 0; i < layout->count; i++)
		fprintf(out, "  %-18s %12s\n", layout->headings[i].text,
			table_show_cell(json_object_get(row, layout->keys[i])).text);
}

static void write_table(const json_t *table, FILE *out)
{
	const json_t *rows = json_object_get(table, "rows");
	const json_t *notes = json_object_get(table, "notes");
	struct layout layout;

	lay_out(table, &layout);
	fprintf(out, "%s\n", json_string_value(json_object_get(table, "title")));
	if (json_array_size(rows) == 1 && layout.count > 8 &&
	    !json_object_get(json_array_get(rows, 0), "not_carried")) {
		write_downwards(&layout, json_array_get(rows, 0), out);
	} else if (layout.count) {
		write_row(&layout, NULL, out);
		for (size_t i = 0; i < json_array_size(rows); i++)
			write_row(&layout, json_array_get(rows, i), out);
	}
	for (size_t i = 0; i < json_array_size(notes); i++)
		fprintf(out, "%s\n", json_string_value(json_array_get(notes, i)));
	if (layout.any_emulated)
		fputs("* emulated: this belongs to a kernel's client, and no mount was used.\n",
		      out);
}

void terminal_write(const struct report *report, FILE *out)
{
	const json_t *tables = json_object_get(report->document, "tables");

	for (size_t i = 0; i < json_array_size(tables); i++) {
		fputs(i ? "\n" : "", out);
		write_table(json_array_get(tables, i), out);
	}
}
