#include "tests/bench/synthetic.h"

#include <stdlib.h>

static unsigned short seed[3] = { 1, 2, 3 };

double synthetic_noise(double deviation, bool stalls)
{
	double radius = sqrt(-2 * log(1 - erand48(seed)));
	double normal = radius * cos(2 * M_PI * erand48(seed));

	return exp(deviation * normal) * (stalls && erand48(seed) < 0.05 ? 0.5 : 1);
}

struct matrix synthetic_matrix(const char *settings)
{
	struct matrix matrix = { 0 };
	struct grid grid = { 0 };

	grid_fill(&grid, settings);
	matrix_add(&matrix, &grid);
	return matrix;
}

void synthetic_rounds(struct matrix *matrix, const double *rates, unsigned rounds, double deviation)
{
	while (rounds--) {
		double drift = synthetic_noise(3 * deviation, false);

		matrix_add_round(matrix);
		for (size_t i = 0; i < matrix->count; i++)
			matrix_result(matrix, i, matrix->runs - 1)->metrics[OPS_PER_SECOND] =
				rates[i] * drift * synthetic_noise(deviation, false);
	}
}

Suite *test_suite(void)
{
	Suite *suite = suite_create("bench");

	add_confidence_tests(suite);
	add_verdict_tests(suite);
	return suite;
}
