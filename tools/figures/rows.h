/* The rows of the tables that compare one server with another. */
#pragma once

#include <stdbool.h>

#include "tools/figures/figures.h"

enum {
	ROWS_COUNT = 12
};

struct row {
	const char *title;
	const char *settings;
	bool async; /* whether the directory is exported `async` */
};

extern const struct row rows[ROWS_COUNT];

/* The settings that every row shares, with those in `settings` on top. */
struct trial rows_trial(const char *settings);
