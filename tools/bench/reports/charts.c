/* Writes gnuplot scripts. They never hold a user's text, which gnuplot could run as a command. */
#include "tools/bench/reports/charts.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/bench/reports/table.h"

#define SETUP \
	"set terminal svg size 600,380 font 'sans-serif,12' noenhanced background 'white'\n" \
	"set datafile missing 'nan'\nset border 3\nset tics nomirror\nset grid ytics\nset format " \
	"y '%.10g'\n" \
	"set key below center horizontal Left reverse\n"

#define BIT(field) (UINT64_C(1) << INDEX_OF(field))

enum {
	LABELS_MAX = 40,
	SERIES_MAX = 8,
};

/* The distinct combinations of the settings in `mask`, in order of first appearance. */
struct axis {
	uint64_t mask;
	size_t count;
	struct cell_text labels[LABELS_MAX];
};

struct chart {
	struct slice slice;
	enum metric metric;
	struct axis across;
	struct axis series;
};

static struct cell_text label_of(const struct trial *trial, uint64_t mask)
{
	struct cell_text label = { "" };

	for (size_t index = PARAMETERS; index-- > 0;) {
		size_t used = strlen(label.text);
		bool applies = trial->client != LOCAL || index != INDEX_OF(udp);
		bool plain = parameters[index].type == CHOICE || mask == UINT64_C(1) << index;

		if (mask >> index & 1 && applies)
			snprintf(label.text + used, sizeof(label.text) - used, "%s%s%s%s",
				 used ? " " : "", plain ? "" : parameters[index].name,
				 plain ? "" : "=", trial_show(trial, index).text);
	}
	return label;
}

static uint64_t varied_in(struct slice slice)
{
	uint64_t mask = 0;

	for (size_t index = 0; index < PARAMETERS; index++)
		mask |= (uint64_t)matrix_varies(slice, index) << index;
	return mask;
}

static size_t position_on(const struct axis *axis, const struct trial *trial)
{
	struct cell_text label = label_of(trial, axis->mask);
	size_t i = 0;

	while (i < axis->count && strcmp(axis->labels[i].text, label.text) != 0)
		i++;
	return i;
}

static struct axis axis_of(struct slice slice, uint64_t mask)
{
	struct axis axis = { .mask = mask };

	for (size_t i = slice.first; i < slice.first + slice.count; i++)
		if (position_on(&axis, &slice.matrix->trials[i]) == axis.count &&
		    axis.count < LABELS_MAX)
			axis.labels[axis.count++] = label_of(&slice.matrix->trials[i], mask);
	return axis;
}

/* The mean over the settings that vary but are on neither axis. */
static double mean_at(const struct chart *chart, size_t across, size_t series)
{
	const struct matrix *matrix = chart->slice.matrix;
	double sum = 0;
	double count = 0;

	for (size_t i = chart->slice.first; i < chart->slice.first + chart->slice.count; i++) {
		if (position_on(&chart->across, &matrix->trials[i]) != across ||
		    position_on(&chart->series, &matrix->trials[i]) != series)
			continue;

		double value = matrix_summary(matrix, i, chart->metric).median;

		sum += isnan(value) ? 0 : value;
		count += !isnan(value);
	}
	return count > 0 ? sum / count : NAN;
}

/* Each line has a label, then a value for each series. Returns false if there are no values. */
static bool write_data(const struct chart *chart, FILE *out)
{
	bool any = false;

	fputs("$data << END\n", out);
	for (size_t i = 0; i < chart->across.count; i++) {
		fprintf(out, "\"%s\"", chart->across.labels[i].text);
		for (size_t j = 0; j < chart->series.count; j++) {
			double value = mean_at(chart, i, j);

			any |= !isnan(value);
			fprintf(out, isnan(value) ? " nan" : " %g", value);
		}
		fputc('\n', out);
	}
	fputs("END\n", out);
	return any;
}

static const char *name_of(uint64_t mask)
{
	return mask && !(mask & (mask - 1)) ? parameters[__builtin_ctzll(mask)].name : "";
}

static void write_series(const struct chart *chart, const char *columns, FILE *out)
{
	fprintf(out,
		"set ylabel '%s'\nset xlabel '%s'\nset yrange [0:*]\nset xrange [-0.6:%zu.6]\nplot",
		result_metric_names[chart->metric].heading, name_of(chart->across.mask),
		chart->across.count - 1);
	for (size_t j = 0; j < chart->series.count; j++)
		fprintf(out, "%s $data using %s%zu:xtic(1) title '%s'", j ? "," : "", columns,
			j + 2, chart->series.labels[j].text);
}

static void write_lines(const struct chart *chart, FILE *out)
{
	fputs("set style data linespoints\nset for [i=1:8] linetype i linewidth 2 pointtype 7 "
	      "pointsize 0.5\n",
	      out);
	write_series(chart, "0:", out);
}

static void write_bars(const struct chart *chart, FILE *out)
{
	fputs("set style data histograms\nset style fill solid 0.9 noborder\n", out);
	if (chart->across.count > 3)
		fputs("set xtics rotate by 35 right\n", out);
	write_series(chart, "", out);
}

static void write_heat(const struct chart *chart, FILE *out)
{
	fprintf(out,
		"unset key\nunset grid\nset xlabel '%s'\nset ylabel '%s'\nset cblabel '%s'\n"
		"set palette defined (0 '#f7fbff', 1 '#4a98c9')\nset style fill solid "
		"noborder\nset cbrange [0:*]\n"
		"set xrange [-0.5:%zu.5]\nset yrange [-0.5:%zu.5]\nset ytics (",
		name_of(chart->across.mask), name_of(chart->series.mask),
		result_metric_names[chart->metric].heading, chart->across.count - 1,
		chart->series.count - 1);
	for (size_t j = 0; j < chart->series.count; j++)
		fprintf(out, "%s'%s' %zu", j ? ", " : "", chart->series.labels[j].text, j);
	fprintf(out,
		")\nplot for [j=0:%zu] $data using 0:(j):(0.5):(0.5):(column(j+2)):xtic(1) with "
		"boxxyerror palette, "
		"for [j=0:%zu] $data using 0:(j):(sprintf('%%.0f', column(j+2))) with labels font "
		"',10'",
		chart->series.count - 1, chart->series.count - 1);
}

static void add_chart(struct report *report, const char *title, struct chart chart,
		      void (*write)(const struct chart *chart, FILE *out))
{
	uint64_t rest = varied_in(chart.slice) & ~chart.across.mask & ~chart.series.mask;
	const char *across = name_of(chart.across.mask);
	char *script;
	size_t size;
	FILE *out = must(open_memstream(&script, &size));

	fputs(SETUP, out);

	bool any = write_data(&chart, out);

	write(&chart, out);
	fputc('\n', out);
	fclose(out);
	if (any)
		json_array_append_new(
			report->charts,
			json_pack("{s:o,s:s}", "caption",
				  json_sprintf("%s: %s%s%s%s", title,
					       result_metric_names[chart.metric].heading,
					       across[0] ? " by " : "", across,
					       rest ? ", as the mean over the other settings" : ""),
				  "script", must(script)));
	free(script);
}

/* Splits into series by as many varying settings as keep the chart readable. */
static struct axis series_for(struct slice slice, uint64_t taken)
{
	static const uint64_t wanted[] = {
		BIT(workload),      BIT(client) | BIT(udp), BIT(drc),  BIT(version),    BIT(memory),
		BIT(drc_hash_size), BIT(attr_cache),        BIT(size), BIT(connections)
	};
	struct axis series = axis_of(slice, 0);

	for (size_t i = 0; i < COUNT_OF(wanted); i++) {
		struct axis more =
			axis_of(slice, series.mask | (wanted[i] & varied_in(slice) & ~taken));

		if (more.count <= SERIES_MAX)
			series = more;
	}
	return series;
}

/* Operations of different sizes can be compared only in MB/s. */
static enum metric throughput_of(struct slice slice)
{
	return varied_in(slice) & (BIT(size) | BIT(rsize) | BIT(wsize) | BIT(block))
		       ? MB_PER_SECOND
		       : OPS_PER_SECOND;
}

static void chart_along(struct report *report, const char *title, struct slice slice,
			uint64_t across)
{
	struct chart chart = { slice, throughput_of(slice), axis_of(slice, across),
			       series_for(slice, across) };

	add_chart(report, title, chart, write_lines);
	chart.metric = P99_US;
	add_chart(report, title, chart, write_lines);
}

void charts_add(struct report *report, const char *title, struct slice slice)
{
	static const uint64_t scales[] = { BIT(threads), BIT(size),        BIT(in_flight),
					   BIT(block),   BIT(connections), BIT(drc_hash_size) };
	uint64_t varied = varied_in(slice);
	size_t scale = 0;

	while (scale < COUNT_OF(scales) &&
	       (!(varied & scales[scale]) || (varied & BIT(drc) && scale > 0)))
		scale++;
	if (scale < COUNT_OF(scales))
		chart_along(report, title, slice, scales[scale]);
	if (varied & BIT(threads) && varied & BIT(drc_hash_size))
		add_chart(report, title,
			  (struct chart){ slice, throughput_of(slice), axis_of(slice, BIT(threads)),
					  axis_of(slice, BIT(drc_hash_size)) },
			  write_heat);
	if (varied & BIT(drc) || scale == COUNT_OF(scales)) {
		uint64_t beside =
			varied & BIT(drc)
				? varied & (BIT(drc) |
					    (varied & BIT(threads) ? 0 : BIT(drc_hash_size)))
				: series_for(slice, BIT(workload)).mask;
		uint64_t across = varied & ~beside & ~BIT(threads);

		add_chart(report, title,
			  (struct chart){ slice, throughput_of(slice),
					  axis_of(slice, across ? across : BIT(workload)),
					  axis_of(slice, beside) },
			  write_bars);
	}
}
