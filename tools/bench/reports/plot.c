#include "tools/bench/reports/plot.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"

#define SETUP \
	"set datafile missing 'nan'\nset border 3\nset tics nomirror\nset grid ytics\n" \
	"set format y '%.10g'\nset key below center horizontal Left reverse\n"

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

static size_t position_on(const struct axis *axis, const struct trial *trial)
{
	struct cell_text label = label_of(trial, axis->mask);
	size_t i = 0;

	while (i < axis->count && strcmp(axis->labels[i].text, label.text) != 0)
		i++;
	return i;
}

struct axis plot_axis(struct slice slice, uint64_t mask)
{
	struct axis axis = { .mask = mask };

	for (size_t i = slice.first; i < slice.first + slice.count; i++)
		if (position_on(&axis, &slice.matrix->trials[i]) == axis.count &&
		    axis.count < PLOT_LABELS_MAX)
			axis.labels[axis.count++] = label_of(&slice.matrix->trials[i], mask);
	return axis;
}

const char *plot_axis_name(const struct axis *axis)
{
	return __builtin_popcountll(axis->mask) == 1 ? parameter_name_in(axis->mask) : "";
}

/* The mean over the settings that vary but are on neither axis. Their errors add as squares. */
static struct confidence mean_at(const struct plot *plot, size_t across, size_t series)
{
	const struct matrix *matrix = plot->slice.matrix;
	double sum = 0;
	double squares = 0;
	size_t count = 0;

	for (size_t i = plot->slice.first; i < plot->slice.first + plot->slice.count; i++) {
		if (position_on(&plot->across, &matrix->trials[i]) != across ||
		    position_on(&plot->series, &matrix->trials[i]) != series)
			continue;

		struct confidence each = matrix_mean(matrix, i, plot->metric);

		if (each.count) {
			sum += each.estimate;
			squares += pow(each.high - each.estimate, 2);
			count++;
		}
	}

	double mean = count ? sum / (double)count : NAN;
	double reach = squares > 0 ? sqrt(squares) / (double)count : 0;

	return (struct confidence){ mean, fmax(0, mean - reach), mean + reach, count };
}

/* Each line has a label, then a value and its bounds for each series. False if there are none. */
static bool write_data(const struct plot *plot, FILE *out)
{
	bool any = false;

	fputs("$data << END\n", out);
	for (size_t i = 0; i < plot->across.count; i++) {
		fprintf(out, "\"%s\"", plot->across.labels[i].text);
		for (size_t j = 0; j < plot->series.count; j++) {
			struct confidence mean = mean_at(plot, i, j);

			if (mean.count)
				fprintf(out, " %g %g %g", mean.estimate, mean.low, mean.high);
			else
				fputs(" nan nan nan", out);
			any |= mean.count > 0;
		}
		fputc('\n', out);
	}
	fputs("END\n", out);
	return any;
}

static void write_series(const struct plot *plot, const char *columns, FILE *out)
{
	fprintf(out,
		"set ylabel '%s'\nset xlabel '%s'\nset yrange [0:*]\nset xrange [-0.6:%zu.6]\nplot",
		result_metric_names[plot->metric].heading, plot_axis_name(&plot->across),
		plot->across.count - 1);
	for (size_t j = 0; j < plot->series.count; j++)
		fprintf(out, "%s $data using %s%zu:%zu:%zu:xtic(1) title '%s'", j ? "," : "",
			columns, 3 * j + 2, 3 * j + 3, 3 * j + 4, plot->series.labels[j].text);
}

static void write_lines(const struct plot *plot, FILE *out)
{
	fputs("set style data yerrorlines\n"
	      "set for [i=1:8] linetype i linewidth 2 pointtype 7 pointsize 0.5\n",
	      out);
	write_series(plot, "0:", out);
}

static void write_bars(const struct plot *plot, FILE *out)
{
	fputs("set style data histograms\nset style histogram errorbars gap 1 linewidth 1\n"
	      "set style fill solid 0.7 border linecolor 'black'\n",
	      out);
	if (plot->across.count > 3)
		fputs("set xtics rotate by 35 right\n", out);
	write_series(plot, "", out);
}

static void write_heat(const struct plot *plot, FILE *out)
{
	fprintf(out,
		"unset key\nunset grid\nset xlabel '%s'\nset ylabel '%s'\nset cblabel '%s'\n"
		"set palette defined (0 '#f7fbff', 1 '#4a98c9')\nset style fill solid "
		"noborder\nset cbrange [0:*]\n"
		"set xrange [-0.5:%zu.5]\nset yrange [-0.5:%zu.5]\nset ytics (",
		plot_axis_name(&plot->across), plot_axis_name(&plot->series),
		result_metric_names[plot->metric].heading, plot->across.count - 1,
		plot->series.count - 1);
	for (size_t j = 0; j < plot->series.count; j++)
		fprintf(out, "%s'%s' %zu", j ? ", " : "", plot->series.labels[j].text, j);
	fprintf(out,
		")\nplot for [j=0:%zu] $data using 0:(j):(0.5):(0.5):(column(3*j+2)):xtic(1) with "
		"boxxyerror palette, "
		"for [j=0:%zu] $data using 0:(j):(sprintf('%%.0f', column(3*j+2))) with labels "
		"font ',10'",
		plot->series.count - 1, plot->series.count - 1);
}

char *plot_script(const struct plot *plot)
{
	static void (*const writers[])(const struct plot *, FILE *) = {
		[PLOT_LINES] = write_lines, [PLOT_BARS] = write_bars, [PLOT_HEAT] = write_heat
	};
	char *script;
	size_t size;
	FILE *out = must(open_memstream(&script, &size));

	/* The key may need a line for each series. */
	fprintf(out,
		"set terminal svg size 520,%zu font 'sans-serif,12' noenhanced background "
		"'white'\n%s",
		300 + (plot->style == PLOT_HEAT ? 0 : 18 * plot->series.count), SETUP);

	bool any = write_data(plot, out);

	writers[plot->style](plot, out);
	fputc('\n', out);
	fclose(out);
	if (any)
		return must(script);
	free(script);
	return NULL;
}
