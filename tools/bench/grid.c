#include "tools/bench/grid.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/memory.h"
#include "tools/bench/fail.h"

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

static uint64_t value_at(size_t place, const char *values, size_t index)
{
	while (index--)
		values = strchr(values, ',') + 1;

	char *text = must_format("%.*s", (int)strcspn(values, ", "), values);
	uint64_t value = parameter_read(&parameters[place], text);

	free(text);
	return value;
}

void grid_expand(const struct grid *grid, struct trial **trials, size_t *count)
{
	struct trial usual = trial_default();
	size_t points = 1;

	for (size_t place = 0; place < PARAMETERS; place++) {
		points *= count_values(grid->values[place]);
		if (points > TRIALS_MAX)
			wrong_call("that grid has over %d points: give fewer values", TRIALS_MAX);
	}
	*trials = must_resize(*trials, *count + points, sizeof(**trials));
	for (size_t point = 0; point < points; point++) {
		struct trial trial = usual;
		size_t rest = point;

		for (size_t place = PARAMETERS; place-- > 0;) {
			size_t values = count_values(grid->values[place]);

			if (grid->values[place])
				trial_set(&trial, place,
					  value_at(place, grid->values[place], rest % values));
			rest /= values;
		}
		(*trials)[(*count)++] = trial;
	}
}
