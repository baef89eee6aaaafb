/* Building the answers that control.h describes. Whatever is put into one is safe to show. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* These free the text. */
json_t *answer_text(char *text);
json_t *answer_error(char *text);
json_t *answer_misuse(char *text);

json_t *command_error(const char *message);
json_t *command_misuse(const char *message);

/* The text, with the same facts for programs. It frees the one and takes the other. */
json_t *answer_with_json(char *text, json_t *json);

/* A name or path as a JSON string, escaped as in the statistics. NULL gives JSON's null. */
json_t *answer_name(const char *name);

/* Text that is written as a stream of lines. */
struct lines {
	FILE *out;
	char *text;
	size_t size;
	bool succeeded;
};

FILE *lines_open(struct lines *lines);

/* The caller frees the text. */
char *lines_close(struct lines *lines);
