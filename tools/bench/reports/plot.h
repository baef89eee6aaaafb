/* Writes gnuplot scripts. They never hold a user's text, which gnuplot could run as a command. */
#pragma once

#include "tools/bench/reports/table.h"

enum {
	PLOT_LABELS_MAX = 40
};

/* The distinct combinations of the settings in `mask`, in order of first appearance. */
struct axis {
	uint64_t mask;
	size_t count;
	struct cell_text labels[PLOT_LABELS_MAX];
};

struct axis plot_axis(struct slice slice, uint64_t mask);

/* The setting's name, or "" unless the axis has just one. */
const char *plot_axis_name(const struct axis *axis);

enum plot_style {
	PLOT_LINES,
	PLOT_BARS,
	PLOT_HEAT,
};

struct plot {
	struct slice slice;
	enum metric metric;
	struct axis across;
	struct axis series;
	enum plot_style style;
};

/* Returns a script for the caller to free, or NULL if the slice has no value of the metric. */
char *plot_script(const struct plot *plot);
