#include "tools/bench/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "server/base/memory.h"
#include "server/base/text.h"
#include "tools/bench/fail.h"
#include "tools/ctl/figures.h"

/* Escaped, which makes it safe on a terminal and the UTF-8 that JSON needs. */
void row_text(json_t *row, const char *key, const char *text)
{
	char *safe = text_escaped(text);

	json_object_set_new(row, key, json_string(safe));
	free(safe);
}

void row_number(json_t *row, const char *key, double number)
{
	json_object_set_new(row, key,
			    !isfinite(number)         ? json_null()
			    : number == floor(number) ? json_integer((json_int_t)number)
						      : json_real(number));
}

static void describe_machine(json_t *document)
{
	FILE *processors = fopen("/proc/cpuinfo", "re");
	struct utsname system = { 0 };
	struct sysinfo memory = { 0 };
	char model[128] = "";
	char line[256];

	while (processors && !model[0] && fgets(line, sizeof(line), processors))
		sscanf(line, "model name : %127[^\n]", model);
	if (processors)
		fclose(processors);
	uname(&system);
	sysinfo(&memory);

	char *text = must_format("%ld x %s, %sB of memory, %s %s", sysconf(_SC_NPROCESSORS_ONLN),
				 model[0] ? model : system.machine,
				 show_bytes((double)memory.totalram * memory.mem_unit).text,
				 system.sysname, system.release);

	row_text(document, "machine", text);
	free(text);
}

static void describe_command(json_t *document, char *const *words)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fputs("shardnfs-bench", out);
	while (*++words) {
		char *word = text_for_shell(*words);

		fprintf(out, " %s", word);
		free(word);
	}
	fclose(out);
	row_text(document, "command", must(text));
	free(text);
}

static bool is_standard_output(const char *path)
{
	return path && strcmp(path, "-") == 0;
}

/* An earlier report stays until there is a new one. */
static void check_writable(const char *path)
{
	bool is_new = access(path, F_OK) != 0;
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

	if (fd < 0)
		fail("cannot write %s: %s", path, strerror(errno));
	close(fd);
	if (is_new)
		unlink(path);
}

void report_begin(struct report *report, char *const *words, const char *target)
{
	char date[32];
	struct tm parts;

	report->terminal = stdout;
	for (int output = 0; output < OUTPUTS; output++) {
		for (int other = 0; other < output && report->paths[output]; other++)
			if (report->paths[other] &&
			    strcmp(report->paths[other], report->paths[output]) == 0)
				wrong_call("two reports cannot both go to %s",
					   report->paths[other]);
		if (is_standard_output(report->paths[output]))
			report->terminal = stderr;
		else if (report->paths[output])
			check_writable(report->paths[output]);
	}
	if (report->paths[AS_HTML])
		need_gnuplot();
	report->document = must(json_object());
	report->charts = must(json_array());
	describe_command(report->document, words);
	describe_machine(report->document);
	strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&(time_t){ time(NULL) }, &parts));
	row_text(report->document, "date", date);
	row_text(report->document, "target", target);
	json_object_set_new(report->document, "tables", json_array());
	json_object_set_new(report->document, "measurements", json_array());
}

static void write_json(const struct report *report, FILE *out)
{
	json_dumpf(report->document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(7));
	fputc('\n', out);
}

void report_end(struct report *report)
{
	static void (*const writers[OUTPUTS])(const struct report *,
					      FILE *) = { write_csv, write_json, write_html };

	write_tables(report, report->terminal);

	int table_error = fflush(report->terminal) != 0 ? errno : 0;

	for (int output = 0; output < OUTPUTS; output++) {
		const char *path = report->paths[output];
		FILE *out = !path ? NULL : is_standard_output(path) ? stdout : fopen(path, "we");

		if (out)
			writers[output](report, out);
		if (path &&
		    (!out || ferror(out) || (out == stdout ? fflush(out) : fclose(out)) != 0))
			fail("cannot write %s: %s", path, strerror(errno));
	}
	if (table_error)
		fail("cannot write the tables: %s", strerror(table_error));
	json_decref(report->document);
	json_decref(report->charts);
}

/* Sizes are in bytes here, for other programs. */
static void put_setting(json_t *row, const struct trial *trial, size_t place)
{
	const struct parameter *parameter = &parameters[place];
	uint64_t value = place == PLACE_OF(block) ? block_of(trial) : trial_get(trial, place);

	if (!setting_applies(trial, place))
		json_object_set_new(row, parameter->name, json_null());
	else if (parameter->type == CHOICE || value == AUTO)
		row_text(row, parameter->name, trial_show(trial, place).text);
	else
		row_number(row, parameter->name,
			   (double)value / (parameter->type == DECIMAL ? 1000 : 1));
}

static json_t *measurement(const struct trial *trial, const struct result *result, unsigned run,
			   bool has_daemon)
{
	json_t *row = must(json_object());
	json_t *emulated = must(json_array());

	for (size_t place = 0; place < PARAMETERS; place++) {
		if (parameters[place].scope < DAEMON_FLAG || has_daemon)
			put_setting(row, trial, place);
		if (parameters[place].emulated && trial->client == BUILTIN)
			json_array_append_new(emulated, json_string(parameters[place].name));
	}
	if (trial->client == BUILTIN)
		json_array_append_new(emulated, json_string(figure_names[UNMOUNT_MS].key));
	row_number(row, "run", run + 1);
	for (int figure = 0; figure < FIGURES; figure++)
		row_number(row, figure_names[figure].key, result->figures[figure]);
	row_text(row, "not_carried", result->not_carried);
	json_object_set_new(row, "emulated", emulated);
	return row;
}

void report_measurements(struct report *report, const struct plan *plan)
{
	json_t *list = json_object_get(report->document, "measurements");

	for (size_t i = 0; i < plan->count; i++) {
		for (unsigned run = 0; run < plan->runs; run++) {
			const struct result *result = &plan_results(plan, i)[run];

			if (result->not_carried[0] || !isnan(result->figures[OPS_PER_SECOND]))
				json_array_append_new(list, measurement(&plan->trials[i], result,
									run, report->has_daemon));
		}
	}
}

json_t *table_new(struct report *report, const char *title)
{
	json_t *table =
		must(json_pack("{s:s,s:[],s:[],s:[]}", "title", title, "columns", "rows", "notes"));

	json_array_append_new(json_object_get(report->document, "tables"), table);
	return table;
}

void table_column(json_t *table, const char *key, const char *heading, bool emulated)
{
	json_array_append_new(
		json_object_get(table, "columns"),
		json_pack("{s:s,s:s,s:b}", "key", key, "heading", heading, "emulated", emulated));
}

json_t *table_row(json_t *table)
{
	json_t *row = must(json_object());

	json_array_append_new(json_object_get(table, "rows"), row);
	return row;
}

void table_note(json_t *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_array_append_new(json_object_get(table, "notes"), json_vsprintf(format, arguments));
	va_end(arguments);
}

struct cell_text cell_show(const json_t *cell)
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
