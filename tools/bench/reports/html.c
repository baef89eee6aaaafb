/* A self-contained HTML page, with the tables and with gnuplot's charts as inline SVG. */
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "tools/bench/common/fail.h"
#include "tools/bench/reports/table.h"
#include "tools/bench/reports/writers.h"

/* clang-format off */
#define HEAD \
	"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n" \
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; " \
	"style-src 'unsafe-inline'; img-src data:\">\n" \
	"<meta name=\"viewport\" content=\"width=device-width\">\n<title>shardnfs-bench</title>\n" \
	"<style>\n" \
	"body { font: 15px/1.4 system-ui, sans-serif; margin: 2em; color: #222; background: #fff }\n" \
	"header p { max-width: 46em; font-size: 18px }\n" \
	"h2 { border-top: 1px solid #ccc; padding-top: .8em }\n" \
	"section { display: flex; flex-wrap: wrap; gap: 1em 2em; align-items: flex-start }\n" \
	".figures { flex: 1 1 380px; display: flex; flex-wrap: wrap; gap: 1em }\n" \
	".numbers { flex: 0 1 auto; max-width: calc(100% - 415px); overflow-x: auto }\n" \
	".numbers p { width: 0; min-width: max(100%, 22em); color: #555 }\n" \
	"@media (max-width: 1000px) { .numbers { max-width: 100% } }\n" \
	"table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }\n" \
	"th, td { padding: .15em .5em; text-align: right } td { white-space: nowrap }\n" \
	"th { border-bottom: 1px solid #888; vertical-align: bottom } small { color: #555 }\n" \
	"tbody tr:nth-child(even) { background: #f2f2f2 } td[colspan] { text-align: left }\n" \
	"figure { flex: 1 1 380px; max-width: 520px; margin: 0 } svg { width: 100%; height: auto }\n" \
	"dt, figcaption { font-weight: bold } dd { margin: 0 0 .5em; overflow-wrap: anywhere }\n" \
	"</style>\n"
/* clang-format on */

/* Returns the SVG that a script draws, for the caller to free. It ignores ~/.gnuplot. */
static char *run_gnuplot(const char *script)
{
	char *const arguments[] = { "gnuplot", "--default-settings", NULL };
	FILE *input = must(tmpfile());
	FILE *output = must(tmpfile());
	posix_spawn_file_actions_t actions;
	char *drawn = NULL;
	int status = 0;
	pid_t pid;

	fputs(script, input);
	rewind(input);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);

	int error = posix_spawnp(&pid, arguments[0], &actions, NULL, arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (error)
		fail("--html needs gnuplot (on Debian, gnuplot-nox): %s", strerror(error));
	if (waitpid(pid, &status, 0) < 0 || status != 0)
		fail("gnuplot could not draw a chart");
	rewind(output);
	if (getdelim(&drawn, &(size_t){ 0 }, '\0', output) < 0) {
		free(drawn);
		drawn = must_strdup("");
	}
	fclose(input);
	fclose(output);
	return drawn;
}

void html_check_gnuplot(void)
{
	free(run_gnuplot("set terminal svg\n"));
}

static void write_escaped(const char *text, FILE *out)
{
	for (; *text; text++)
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
}

static void write_element(const char *tag, const char *text, FILE *out)
{
	fprintf(out, "<%s>", tag);
	write_escaped(text, out);
	fprintf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

static const char *text_at(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static void write_row(const json_t *columns, const json_t *row, FILE *out)
{
	const char *reason = text_at(row, "not_carried");

	fputs("<tr>", out);
	for (size_t i = 0; i < json_array_size(columns); i++) {
		const char *key = text_at(json_array_get(columns, i), "key");

		if (reason && !table_names_row(key))
			break;
		write_element("td", table_show_cell(json_object_get(row, key)).text, out);
	}
	if (reason) {
		fputs("<td colspan=\"20\">not carried: ", out);
		write_escaped(reason, out);
		fputs("</td>", out);
	}
	fputs("</tr>\n", out);
}

static void write_table(const json_t *table, FILE *out)
{
	const json_t *columns = json_object_get(table, "columns");
	const json_t *rows = json_object_get(table, "rows");
	const json_t *notes = json_object_get(table, "notes");

	fputs("<div class=\"numbers\"><table><thead><tr>", out);
	for (size_t i = 0; i < json_array_size(columns); i++) {
		fputs("<th>", out);
		write_escaped(text_at(json_array_get(columns, i), "heading"), out);
		if (json_is_true(json_object_get(json_array_get(columns, i), "emulated")))
			fputs("<br><small>emulated</small>", out);
		fputs("</th>", out);
	}
	fputs("</tr></thead><tbody>\n", out);
	for (size_t i = 0; i < json_array_size(rows); i++)
		write_row(columns, json_array_get(rows, i), out);
	fputs("</tbody></table>\n", out);
	for (size_t i = 0; i < json_array_size(notes); i++)
		write_element("p", json_string_value(json_array_get(notes, i)), out);
	fputs("</div>\n", out);
}

static void write_chart(const json_t *chart, FILE *out)
{
	char *drawn = run_gnuplot(text_at(chart, "script"));
	const char *svg = strstr(drawn, "<svg");

	fputs("<figure>", out);
	write_element("figcaption", text_at(chart, "caption"), out);
	fprintf(out, "%s</figure>\n", svg ? svg : "");
	free(drawn);
}

/* A table, and beside it its charts. */
static void write_section(const struct report *report, size_t index, FILE *out)
{
	const json_t *table = json_array_get(json_object_get(report->document, "tables"), index);

	write_element("h2", text_at(table, "title"), out);
	fputs("\n<section>", out);
	write_table(table, out);
	fputs("<div class=\"figures\">", out);
	for (size_t i = 0; i < json_array_size(report->charts); i++) {
		const json_t *chart = json_array_get(report->charts, i);

		if ((size_t)json_integer_value(json_object_get(chart, "table")) == index)
			write_chart(chart, out);
	}
	fputs("</div></section>\n", out);
}

void html_write(const struct report *report, FILE *out)
{
	static const char *const facts[] = { "command", "machine", "target", "date" };
	const json_t *summary = json_object_get(report->document, "summary");

	fprintf(out, "%s<header><h1>%s</h1>\n", HEAD,
		json_array_size(summary) ? "Conclusion" : "shardnfs-bench");
	for (size_t i = 0; i < json_array_size(summary); i++)
		write_element("p", json_string_value(json_array_get(summary, i)), out);
	fputs("</header>\n", out);
	for (size_t i = 0; i < json_array_size(json_object_get(report->document, "tables")); i++)
		write_section(report, i, out);
	fputs("<h2>About this run</h2>\n<dl>", out);
	for (size_t i = 0; i < COUNT_OF(facts); i++) {
		write_element("dt", facts[i], out);
		write_element("dd", text_at(report->document, facts[i]), out);
	}
	fputs("</dl>\n</html>\n", out);
}
