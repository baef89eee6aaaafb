#include "tools/ctl/tls/reload.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/log.h"
#include "tools/ctl/query.h"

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
		status = query_print(answer, false);
	if (status == EXIT_SUCCESS)
		puts("The running daemon has read its keys again.");
	json_decref(answer);
	return status;
}
