#include "tools/ctl/show.h"

#include <math.h>
#include <stdio.h>

static struct shown scaled(double value, double step, const char *const *units)
{
	struct shown shown;

	for (; value >= 999.5 && units[1]; units++)
		value /= step;
	snprintf(shown.text, sizeof(shown.text),
		 value > 0 && value < 99.95 && value != floor(value) ? "%.1f%s" : "%.0f%s", value,
		 *units);
	return shown;
}

struct shown show_count(double count)
{
	return scaled(count, 1000, (const char *const[]){ "", "k", "M", "G", "T", NULL });
}

struct shown show_bytes(double bytes)
{
	return scaled(round(bytes), 1024,
		      (const char *const[]){ "", "K", "M", "G", "T", "P", NULL });
}

struct shown show_time(double ns)
{
	if (isinf(ns))
		return (struct shown){ ">8s" };
	if (ns < 0.5)
		return (struct shown){ "0" };
	return scaled(round(ns), 1000, (const char *const[]){ "ns", "us", "ms", "s", NULL });
}

void show_json(const json_t *value)
{
	json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	putchar('\n');
}
