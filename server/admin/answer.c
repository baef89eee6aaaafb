#include "server/admin/answer.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "server/base/text.h"

/* Frees `text`. Each line is escaped, which also makes it the valid UTF-8 that JSON needs. */
static json_t *answer(const char *key, char *text)
{
	size_t size = (strlen(text) + 4) * sizeof("\\xNN");
	char *safe = must_calloc(size, 1);
	size_t used = 0;

	for (char *rest = text; rest && *rest;) {
		text_escape(safe + used, size - used, strsep(&rest, "\n"));
		used += strlen(safe + used);
		safe[used++] = '\n';
	}

	json_t *object = must(json_pack("{s:s}", key, safe));

	free(safe);
	free(text);
	return object;
}

json_t *answer_text(char *text)
{
	return answer("text", text);
}

json_t *answer_error(char *text)
{
	return answer("error", text);
}

json_t *answer_misuse(char *text)
{
	json_t *object = answer_error(text);

	json_object_set_new(object, "misuse", json_true());
	return object;
}

json_t *command_error(const char *message)
{
	return answer("error", must_strdup(message));
}

json_t *command_misuse(const char *message)
{
	return answer_misuse(must_strdup(message));
}

json_t *answer_with_json(char *text, json_t *json)
{
	json_t *object = answer_text(text);

	json_object_set_new(object, "json", json);
	return object;
}

json_t *answer_name(const char *name)
{
	if (!name)
		return json_null();

	char *safe = text_escaped_reversibly(name);
	json_t *string = must(json_string(safe));

	free(safe);
	return string;
}

FILE *lines_open(struct lines *lines)
{
	return lines->out = must(open_memstream(&lines->text, &lines->size));
}

char *lines_close(struct lines *lines)
{
	fclose(lines->out);
	return must(lines->text);
}
