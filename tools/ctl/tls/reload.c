#include "tools/ctl/tls/reload.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "server/base/memory.h"
#include "tools/ctl/query.h"

/* The daemon would otherwise seem to have taken files that it does not read. */
static void warn_of_other_files(const char *state_dir)
{
	static const char *const settings[] = { "tls-cert", "tls-key", "tls-ca" };
	json_t *answer = query_quietly(state_dir, (const char *[]){ "get" }, 1);
	const json_t *in_force = json_object_get(answer, "json");

	for (size_t i = 0; i < COUNT_OF(settings); i++) {
		const char *path = json_string_value(json_object_get(in_force, settings[i]));

		if (path)
			log_warning("the daemon has `%s = %s`, and reads that in place of this "
				    "command's file",
				    settings[i], path);
	}
	json_decref(answer);
}

static int print_answer(const char *state_dir, json_t *answer)
{
	puts("The running daemon says:");
	fflush(stdout);

	int status = query_print(answer, false);

	fflush(stdout);
	warn_of_other_files(state_dir);
	return status;
}

int reload_keys(const char *state_dir)
{
	json_t *answer = query_quietly(state_dir, (const char *[]){ "reload-keys" }, 1);
	int status = EXIT_FAILURE;

	if (!answer && (errno == ENOENT || errno == ECONNREFUSED)) {
		puts("No daemon is running. It will read these files when it starts.");
		return EXIT_SUCCESS;
	}
	if (!answer)
		log_error("the files are written, but the daemon does not answer: %s: see its log",
			  strerror(errno));
	else if (json_is_true(json_object_get(answer, "misuse")))
		log_error("the files are written, but the running daemon is of a release without "
			  "TLS: run `shardnfsctl restart`");
	else
		status = print_answer(state_dir, answer);
	json_decref(answer);
	return status;
}
