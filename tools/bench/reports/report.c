#include "tools/bench/reports/report.h"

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
#include "tools/bench/common/fail.h"
#include "tools/bench/reports/table.h"
#include "tools/bench/reports/writers.h"
#include "tools/ctl/show.h"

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

	table_set_text(document, "machine", text);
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
	table_set_text(document, "command", must(text));
	free(text);
}

static bool is_standard_output(const char *path)
{
	return path && strcmp(path, "-") == 0;
}

/* Does not truncate, so that an earlier report survives a run that fails. */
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
				fail_usage("two reports cannot both go to %s",
					   report->paths[other]);
		if (is_standard_output(report->paths[output]))
			report->terminal = stderr;
		else if (report->paths[output])
			check_writable(report->paths[output]);
	}
	if (report->paths[AS_HTML])
		html_check_gnuplot();
	report->document = must(json_object());
	report->charts = must(json_array());
	describe_command(report->document, words);
	describe_machine(report->document);
	strftime(date, sizeof(date), "%FT%TZ", gmtime_r(&(time_t){ time(NULL) }, &parts));
	table_set_text(report->document, "date", date);
	table_set_text(report->document, "target", target);
	json_object_set_new(report->document, "summary", json_array());
	json_object_set_new(report->document, "tables", json_array());
	json_object_set_new(report->document, "measurements", json_array());
}

static void write_json(const struct report *report, FILE *out)
{
	json_dumpf(report->document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(7));
	fputc('\n', out);
}

void report_clear(struct report *report)
{
	json_decref(report->document);
	json_decref(report->charts);
}

void report_end(struct report *report)
{
	static void (*const writers[OUTPUTS])(const struct report *,
					      FILE *) = { csv_write, write_json, html_write };

	terminal_write(report, report->terminal);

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
	report_clear(report);
}

void report_add_summary(struct report *report, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_array_append_new(json_object_get(report->document, "summary"),
			      json_vsprintf(format, arguments));
	va_end(arguments);
}

char *report_list(const struct text_list *items, const char *conjunction)
{
	char *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (size_t i = 0; i < items->count; i++) {
		if (i && i + 1 == items->count && conjunction)
			fprintf(out, " %s ", conjunction);
		else if (i)
			fputs(", ", out);
		fputs(items->items[i], out);
	}
	fclose(out);
	return must(text);
}
