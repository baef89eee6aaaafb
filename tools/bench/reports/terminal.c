/* The summary and the tables as plain text. */
#include <string.h>

#include "tools/bench/reports/table.h"
#include "tools/bench/reports/writers.h"

enum {
	LINE_WIDTH = 100,
	GAP = 2,
	COLUMNS_MAX = PARAMETERS + METRICS + 16,
};

struct column {
	const char *key;
	struct cell_text heading;
	int width;
};

struct layout {
	const json_t *rows;
	struct column columns[COLUMNS_MAX];
	size_t count;
	bool any_emulated;
};

/* Some of a table's columns, which fit on a line: the first `repeated`, then `first` to `end`. */
struct part {
	size_t repeated;
	size_t first;
	size_t end;
};

/* Breaks lines between words. The text is ASCII, so a byte is a column. */
static void write_wrapped(const char *text, int indent, FILE *out)
{
	size_t room = (size_t)(LINE_WIDTH - indent);

	do {
		size_t length = strlen(text);
		const char *space = length > room ? memrchr(text, ' ', room + 1) : NULL;

		if (space)
			length = (size_t)(space - text);
		fprintf(out, "%*s%.*s\n", indent, "", (int)length, text);
		text += length + (space != NULL);
	} while (*text);
}

static struct cell_text cell_at(const struct layout *layout, size_t row, size_t column)
{
	return table_show_cell(
		json_object_get(json_array_get(layout->rows, row), layout->columns[column].key));
}

static const char *reason_at(const struct layout *layout, size_t row)
{
	return json_string_value(json_object_get(json_array_get(layout->rows, row), "not_carried"));
}

static void lay_out(const json_t *table, struct layout *layout)
{
	const json_t *columns = json_object_get(table, "columns");

	*layout = (struct layout){ json_object_get(table, "rows"),
				   .count = json_array_size(columns) };
	for (size_t i = 0; i < layout->count; i++) {
		const json_t *given = json_array_get(columns, i);
		bool emulated = json_is_true(json_object_get(given, "emulated"));
		struct column *column = &layout->columns[i];

		column->key = json_string_value(json_object_get(given, "key"));
		column->width = snprintf(column->heading.text, sizeof(column->heading.text), "%s%s",
					 json_string_value(json_object_get(given, "heading")),
					 emulated ? "*" : "");
		for (size_t row = 0; row < json_array_size(layout->rows); row++) {
			int length = (int)strlen(cell_at(layout, row, i).text);

			column->width = length > column->width ? length : column->width;
		}
		layout->any_emulated |= emulated;
	}
}

static int width_of(const struct layout *layout, size_t first, size_t end)
{
	int width = 0;

	for (size_t i = first; i < end; i++)
		width += GAP + layout->columns[i].width;
	return width;
}

/* The columns that name a row: those up to its rank, or else the settings at the start. */
static size_t naming_columns(const struct layout *layout)
{
	size_t count = 0;

	while (count < layout->count && parameter_named(layout->columns[count].key) &&
	       width_of(layout, 0, count + 1) < LINE_WIDTH / 2)
		count++;
	return count + (count < layout->count && strcmp(layout->columns[count].key, "rank") == 0);
}

/* A trial that could not run has its reason in place of its results. */
static void write_row(const struct layout *layout, struct part part, size_t row, FILE *out)
{
	const char *reason = reason_at(layout, row);
	int used = 0;

	for (size_t i = 0; i < part.end; i++) {
		bool is_shown = i < part.repeated || i >= part.first;

		if (is_shown && !(reason && !table_names_row(layout->columns[i].key)))
			used += fprintf(out, "%*s", GAP + layout->columns[i].width,
					cell_at(layout, row, i).text);
	}
	if (!reason) {
		fputc('\n', out);
		return;
	}

	char text[2 * REASON_SIZE];

	if (used + GAP + snprintf(text, sizeof(text), "not carried: %s", reason) > LINE_WIDTH)
		fputc('\n', out);
	write_wrapped(text, GAP, out);
}

static void write_part(const struct layout *layout, struct part part, FILE *out)
{
	bool is_of_results = !table_names_row(layout->columns[part.first].key);

	for (size_t i = 0; i < part.end; i++)
		if (i < part.repeated || i >= part.first)
			fprintf(out, "%*s", GAP + layout->columns[i].width,
				layout->columns[i].heading.text);
	fputc('\n', out);
	for (size_t row = 0; row < json_array_size(layout->rows); row++)
		if (!reason_at(layout, row) || !is_of_results)
			write_row(layout, part, row, out);
}

/* A table that is too wide continues below, where the columns that name each row are repeated. */
static void write_across(const struct layout *layout, FILE *out)
{
	for (struct part part = { 0 }; part.first < layout->count; part.first = part.end) {
		int room = LINE_WIDTH - width_of(layout, 0, part.repeated);

		do
			part.end++;
		while (part.end < layout->count &&
		       width_of(layout, part.first, part.end + 1) <= room);
		/* A ratio stays with its interval. */
		if (part.end < layout->count && part.end > part.first + 1 &&
		    strcmp(layout->columns[part.end].key, "interval") == 0)
			part.end--;
		fputs(part.first ? "\n" : "", out);
		write_part(layout, part, out);
		part.repeated = naming_columns(layout);
	}
}

/* A single row with many columns is easier to read with a line for each column. */
static void write_downwards(const struct layout *layout, FILE *out)
{
	for (size_t i = 0; i < layout->count; i++)
		fprintf(out, "  %-18s %12s\n", layout->columns[i].heading.text,
			cell_at(layout, 0, i).text);
}

static void write_table(const json_t *table, FILE *out)
{
	const json_t *notes = json_object_get(table, "notes");
	struct layout layout;

	lay_out(table, &layout);
	fprintf(out, "%s\n", json_string_value(json_object_get(table, "title")));
	if (json_array_size(layout.rows) == 1 && layout.count > 8 && !reason_at(&layout, 0))
		write_downwards(&layout, out);
	else
		write_across(&layout, out);
	for (size_t i = 0; i < json_array_size(notes); i++)
		write_wrapped(json_string_value(json_array_get(notes, i)), 0, out);
	if (layout.any_emulated)
		fputs("* emulated: this belongs to a kernel's client, and no mount was used.\n",
		      out);
}

void terminal_write(const struct report *report, FILE *out)
{
	const json_t *summary = json_object_get(report->document, "summary");
	const json_t *tables = json_object_get(report->document, "tables");

	for (size_t i = 0; i < json_array_size(summary); i++) {
		write_wrapped(json_string_value(json_array_get(summary, i)), 0, out);
		fputc('\n', out);
	}
	for (size_t i = 0; i < json_array_size(tables); i++) {
		fputs(i ? "\n" : "", out);
		write_table(json_array_get(tables, i), out);
	}
}
