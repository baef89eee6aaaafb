/* Formatting values for people. */
#pragma once

#include <jansson.h>

/* At most 6 characters. Use it as show_count(x).text, within one expression. */
struct shown {
	char text[16];
};

struct shown show_count(double count);
struct shown show_bytes(double bytes);
struct shown show_time(double ns);

/* Prints it, indented, on standard output. */
void show_json(const json_t *value);
