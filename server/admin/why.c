/* `why HOST PATH [USER]`: what a client may do there, for each of its addresses. */
#include <stdlib.h>
#include <string.h>

#include "server/admin/handlers.h"
#include "server/admin/why_user.h"
#include "server/base/clock.h"
#include "server/base/directory_check.h"
#include "server/base/disks.h"
#include "server/base/failures.h"
#include "server/base/memory.h"
#include "server/base/path.h"
#include "server/base/symlinks.h"
#include "server/exports/clients/client.h"
#include "server/exports/ways.h"

struct question {
	struct daemon *daemon;
	const char *host;
	char *certificate; /* NULL unless the host is cert/NAME */
	const char *path;
	const struct local_user *user; /* NULL if none was named */
};

struct failure_list {
	const struct question *question;
	const struct address *address;
	FILE *out;
	json_t *items;
};

/* A certificate may come from any address, so its failures are found by its name. */
static bool concerns(const struct failure_list *list, const struct failure *failure)
{
	if (!list->question->certificate)
		return address_same_host(&failure->client, list->address);

	const char *name = list->question->certificate;

	for (const char *each = failure->certificate; *each; each = strchr(each, '\n') + 1)
		if (strncasecmp(each, name, strlen(name)) == 0)
			return true;
	return false;
}

static void list_failure(void *context, const struct failure *failure)
{
	const struct failure_list *list = context;

	if (!concerns(list, failure))
		return;

	unsigned seconds = (unsigned)((clock_now() - failure->last) / NS_PER_SECOND);
	char *safe = text_escaped(failure->cause);

	fprintf(list->out, "it failed %u s ago: %s\n", seconds, safe);
	json_array_append_new(list->items,
			      json_pack("{s:i s:s}", "seconds_ago", (int)seconds, "cause", safe));
	free(safe);
}

static json_t *explain(const struct question *question, const struct address *address, FILE *out)
{
	const struct export_caller client = { address, .certificate = question->certificate };
	struct daemon *daemon = question->daemon;
	struct export_explanation found =
		exports_explain(daemon->exports, &client, question->path,
				serves_nfs_version(&daemon->settings, 4), !question->user);
	struct ops_rights rights = { .read = found.export_path != NULL,
				     .write = found.is_writable };
	struct lines lines;

	fputs(found.text, lines_open(&lines));
	if (question->user && found.export_path)
		rights = why_user(daemon, &client, question->user, &found, lines.out);

	struct failure_list failures = { question, address, lines.out, must(json_array()) };

	failures_each(list_failure, &failures);
	fputs(lines_close(&lines), out);

	json_t *text = answer_text(lines.text);
	json_t *described = must(json_pack(
		"{s:o s:o s:b s:b s:b s:o s:O s:o}", "client",
		answer_name(question->certificate ? question->host : address_show(address).text),
		"path", answer_name(found.path), "is_admitted", found.export_path != NULL,
		"may_read", rights.read, "may_write", rights.write, "decided_by",
		answer_name(found.origin), "explanation", json_object_get(text, "text"),
		"recent_failures", failures.items));

	json_decref(text);
	free(found.text);
	free(found.path);
	free(found.export_path);
	free(found.origin);
	return described;
}

/* An answer that waited for the disk would hold one of the control socket's few connections. */
static bool is_on_silent_disk(const struct question *question, const struct address *address)
{
	char *tidy = must_strdup(question->path);
	char *real = NULL;
	bool is_silent = false;

	path_tidy(tidy);
	if (exports_contain(
		    question->daemon->exports,
		    &(struct export_caller){ address, .certificate = question->certificate },
		    tidy)) {
		is_silent = symlinks_follow_in_time(tidy, &real, NULL) == SYMLINKS_INTERRUPTED;
		directory_check(real); /* only to try the disk */
		is_silent |= disk_is_silent(disk_of_path(real));
	}
	free(real);
	free(tidy);
	return is_silent;
}

static json_t *answer(struct daemon *daemon, const char *const *arguments, char *certificate)
{
	struct address addresses[LOOKUP_ADDRESSES_MAX] = { address_any(false, 0) };
	struct local_user user = { 0 };
	const struct question question = { daemon, arguments[0], certificate, arguments[1],
					   arguments[2] ? &user : NULL };
	size_t count = certificate ? 1 : lookup_host(arguments[0], addresses);
	struct lines lines;

	if (!count)
		return answer_misuse(must_format("\"%s\" is not an address, and no host of that "
						 "name is known: give the client's address",
						 arguments[0]));
	if (question.path[0] != '/')
		return answer_misuse(
			must_format("\"%s\" is not an absolute path: give it as a client would",
				    question.path));
	for (size_t i = 0; i < count; i++)
		if (is_on_silent_disk(&question, &addresses[i]))
			return answer_error(must_format("the disk that holds %s does not answer, "
							"so its clients wait: check dmesg",
							question.path));
	if (question.user && !lookup_user(arguments[2], &user))
		return answer_misuse(must_format("there is no user \"%s\" here: give the number "
						 "that `id -u` prints on the client",
						 arguments[2]));

	json_t *answers = must(json_array());

	lines_open(&lines);
	for (size_t i = 0; i < count; i++)
		json_array_append_new(answers, explain(&question, &addresses[i], lines.out));
	local_user_clear(&user);
	return answer_with_json(lines_close(&lines), answers);
}

json_t *command_why(struct daemon *daemon, const char *const *arguments)
{
	size_t prefix = strlen(EXPORT_CERTIFICATE_PREFIX);
	bool is_certificate = strncmp(arguments[0], EXPORT_CERTIFICATE_PREFIX, prefix) == 0;
	char *certificate = is_certificate ? must_format("%s\n", arguments[0] + prefix) : NULL;
	json_t *answered = answer(daemon, arguments, certificate);

	free(certificate);
	return answered;
}
