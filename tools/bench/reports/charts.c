#include "tools/bench/reports/charts.h"

#include <stdlib.h>

#include "server/base/memory.h"
#include "tools/bench/reports/plot.h"

enum {
	SERIES_MAX = 8
};

/* `same` has the settings that vary only along with an axis. `remark` ends the caption. */
static void add_plot(struct report *report, struct plot plot, uint64_t same, const char *remark)
{
	uint64_t rest = matrix_varied(plot.slice) & ~(plot.across.mask | plot.series.mask | same);
	bool has_bars = plot.style != PLOT_HEAT && plot.slice.matrix->runs > 1;
	size_t table = json_array_size(json_object_get(report->document, "tables")) - 1;
	const char *across = plot_axis_name(&plot.across);
	char *script = plot_script(&plot);

	if (script)
		json_array_append_new(
			report->charts,
			json_pack("{s:o,s:s,s:I}", "caption",
				  json_sprintf("%s%s%s%s%s%s",
					       result_metric_names[plot.metric].heading,
					       across[0] ? " by " : "", across, remark,
					       rest ? ", as the mean over the other settings" : "",
					       has_bars ? ", with 95% intervals" : ""),
				  "script", script, "table", (json_int_t)table));
	free(script);
}

static void add_chart(struct report *report, struct slice slice, enum metric metric,
		      uint64_t across, uint64_t series, enum plot_style style)
{
	add_plot(report,
		 (struct plot){ slice, metric, plot_axis(slice, across), plot_axis(slice, series),
				style },
		 0, "");
}

void charts_add_lines(struct report *report, struct slice slice, size_t index, enum metric metric)
{
	add_chart(report, slice, metric, UINT64_C(1) << index, MASK_OF(drc), PLOT_LINES);
}

void charts_add_bars(struct report *report, struct slice slice, size_t index)
{
	char *remark = must_format(", for %s %s", parameters[index].name,
				   trial_show(&slice.matrix->trials[slice.first], index).text);

	add_plot(report,
		 (struct plot){ slice, OPS_PER_SECOND, plot_axis(slice, MASK_OF(workload)),
				plot_axis(slice, MASK_OF(drc)), PLOT_BARS },
		 MASK_OF(drc_hash_size), remark);
	free(remark);
}

/* Splits into series by as many varying settings as keep the chart readable. */
static uint64_t series_for(struct slice slice, uint64_t taken)
{
	static const uint64_t wanted[] = { MASK_OF(workload),   MASK_OF(client) | MASK_OF(udp),
					   MASK_OF(drc),        MASK_OF(version),
					   MASK_OF(memory),     MASK_OF(drc_hash_size),
					   MASK_OF(attr_cache), MASK_OF(size),
					   MASK_OF(connections) };
	uint64_t free_settings = matrix_varied(slice) & ~taken;
	uint64_t series = 0;

	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (plot_axis(slice, series | (wanted[i] & free_settings)).count <= SERIES_MAX)
			series |= wanted[i] & free_settings;
	return series;
}

/* The setting that is best shown along a line, or 0 if none that varies is. */
static uint64_t scale_among(uint64_t varied)
{
	static const uint64_t scales[] = { MASK_OF(threads),     MASK_OF(size),
					   MASK_OF(in_flight),   MASK_OF(block),
					   MASK_OF(connections), MASK_OF(drc_hash_size) };

	for (size_t i = 0; i < (varied & MASK_OF(drc) ? 1 : COUNT_OF(scales)); i++)
		if (varied & scales[i])
			return scales[i];
	return 0;
}

static void add_bars(struct report *report, struct slice slice, enum metric metric)
{
	uint64_t varied = matrix_varied(slice);
	uint64_t modes = MASK_OF(drc) | (varied & MASK_OF(threads) ? 0 : MASK_OF(drc_hash_size));
	uint64_t beside =
		varied & MASK_OF(drc) ? varied & modes : series_for(slice, MASK_OF(workload));
	uint64_t across = varied & ~beside & ~MASK_OF(threads);

	add_chart(report, slice, metric, across ? across : MASK_OF(workload), beside, PLOT_BARS);
}

void charts_add(struct report *report, struct slice slice)
{
	uint64_t varied = matrix_varied(slice);
	uint64_t scale = scale_among(varied);
	/* Operations of different sizes can be compared only in MB/s. */
	enum metric throughput =
		varied & (MASK_OF(size) | MASK_OF(rsize) | MASK_OF(wsize) | MASK_OF(block))
			? MB_PER_SECOND
			: OPS_PER_SECOND;

	if (scale) {
		add_chart(report, slice, throughput, scale, series_for(slice, scale), PLOT_LINES);
		add_chart(report, slice, P99_US, scale, series_for(slice, scale), PLOT_LINES);
	}
	if (varied & MASK_OF(threads) && varied & MASK_OF(drc_hash_size))
		add_chart(report, slice, throughput, MASK_OF(threads), MASK_OF(drc_hash_size),
			  PLOT_HEAT);
	if (varied & MASK_OF(drc) || !scale)
		add_bars(report, slice, throughput);
}
