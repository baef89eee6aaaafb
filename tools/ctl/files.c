/* `files`: watches for a moment, and lists the busiest files, clients and users. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/ctl/commands.h"
#include "tools/ctl/interval.h"
#include "tools/ctl/query.h"
#include "tools/ctl/show.h"
#include "tools/ctl/watching.h"

#define DEFAULT_SECONDS 2
#define ROWS_IN_TEXT "20"
#define ROWS_IN_JSON "1000"

static int width_of_clients(json_t *rows)
{
	size_t widest = strlen("CLIENT");

	for (size_t i = 0; i < json_array_size(rows); i++) {
		size_t width =
			json_string_length(json_object_get(json_array_get(rows, i), "client"));

		widest = width > widest ? width : widest;
	}
	return (int)widest;
}

static void print_table(json_t *rows)
{
	json_t *first = json_array_get(rows, 0);
	int client_width = width_of_clients(rows);

	if (!first)
		return;
	printf("\n%7s %7s %7s %7s", "CALLS", "ERRORS", "READ", "WRITTEN");
	if (json_object_get(first, "path"))
		printf("  %-*s  %-10s  PATH\n", client_width, "CLIENT", "USER");
	else
		puts(json_object_get(first, "client") ? "  CLIENT" : "  USER");
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *row = json_array_get(rows, i);
		const char *path = json_string_value(json_object_get(row, "path"));
		const char *client = json_string_value(json_object_get(row, "client"));

		printf("%7s %7s %7s %7s", show_count(snapshot_number(row, "calls")).text,
		       show_count(snapshot_number(row, "errors")).text,
		       show_bytes(snapshot_number(row, "read_bytes")).text,
		       show_bytes(snapshot_number(row, "written_bytes")).text);
		if (path)
			printf("  %-*s  %-10s  %s\n", client_width, client, watching_user_text(row),
			       path);
		else
			printf("  %s\n", client ? client : watching_user_text(row));
	}
}

static void print_report(json_t *report)
{
	bool has_calls = json_array_size(json_object_get(report, "clients")) > 0;

	printf("%s in %.1f s%s\n", has_calls ? "The busiest" : "No calls",
	       snapshot_number(report, "seconds"),
	       json_is_true(json_object_get(report, "is_exact"))
		       ? ""
		       : ". There were too many to count all, so a count may be too low.");
	print_table(json_object_get(report, "files"));
	print_table(json_object_get(report, "clients"));
	print_table(json_object_get(report, "users"));
}

static void name_users(json_t *rows)
{
	for (size_t i = 0; i < json_array_size(rows); i++)
		watching_name_user(json_array_get(rows, i));
}

/* It asks each second, so that the daemon soon stops gathering if this is interrupted. */
static int wait_and_watch(struct watching *watching, double seconds)
{
	int status = EXIT_SUCCESS;

	for (int second = 0; status == EXIT_SUCCESS && second < seconds; second++) {
		json_t *answer = watching_ask(watching, 1, (const char *[]){ "0" }, 1, false);

		status = query_exit_status(answer);
		json_decref(answer);
		if (status == EXIT_SUCCESS)
			interval_sleep(fmin(1, seconds - second));
	}
	return status;
}

int ctl_files(const struct invocation *invocation)
{
	struct watching watching = watching_new(invocation->state_dir, "files");
	const char *rows = invocation->json ? ROWS_IN_JSON : ROWS_IN_TEXT;
	double seconds = DEFAULT_SECONDS;

	if (!invocation_seconds(invocation, 1, &seconds))
		return EXIT_USAGE;

	int status = wait_and_watch(&watching, seconds);

	if (status != EXIT_SUCCESS)
		return status;

	json_t *answer = watching_ask(&watching, 0, &rows, 1, false);
	json_t *report = json_object_get(answer, "json");

	name_users(json_object_get(report, "files"));
	name_users(json_object_get(report, "users"));
	if (report && invocation->json)
		show_json(report);
	else if (report)
		print_report(report);
	status = query_exit_status(answer);
	json_decref(answer);
	return status;
}
