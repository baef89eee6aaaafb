#include "tools/bench/common/grid.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/bench/common/fail.h"

enum {
	TRIALS_MAX = 100000
};

void grid_fill(struct grid *grid, const char *settings)
{
	while (*settings) {
		char *name = must_format("%.*s", (int)strcspn(settings, "="), settings);
		const struct parameter *parameter = parameter_named(name);

		assert(parameter);
		if (!grid->values[parameter - parameters])
			grid->values[parameter - parameters] = settings + strlen(name) + 1;
		free(name);
		settings += strcspn(settings, " ");
		settings += strspn(settings, " ");
	}
}

static size_t count_values(const char *values)
{
	size_t count = 1;

	for (; values && *values && *values != ' '; values++)
		count += *values == ',';
	return count;
}

static uint64_t value_at(size_t index, const char *values, size_t nth)
{
	while (nth--)
		values = strchr(values, ',') + 1;

	char *text = must_format("%.*s", (int)strcspn(values, ", "), values);
	uint64_t value = parameter_read(&parameters[index], text);

	free(text);
	return value;
}

void grid_expand(const struct grid *grid, struct trial **trials, size_t *count)
{
	struct trial defaults = trial_default();
	size_t points = 1;

	for (size_t index = 0; index < PARAMETERS; index++) {
		points *= count_values(grid->values[index]);
		if (points > TRIALS_MAX)
			fail_usage("that grid has over %d points: give fewer values", TRIALS_MAX);
	}
	*trials = must_resize(*trials, *count + points, sizeof(**trials));
	for (size_t point = 0; point < points; point++) {
		struct trial trial = defaults;
		size_t rest = point;

		for (size_t index = PARAMETERS; index-- > 0;) {
			size_t values = count_values(grid->values[index]);

			if (grid->values[index])
				trial_set(&trial, index,
					  value_at(index, grid->values[index], rest % values));
			rest /= values;
		}
		(*trials)[(*count)++] = trial;
	}
}
