check_PROGRAMS += tests/bench/arithmetic.test
tests_bench_arithmetic_test_SOURCES = tests/bench/arithmetic.c
tests_bench_arithmetic_test_LDADD = tests/support/libsupport.a $(BENCH_LIBS) $(CHECK_LIBS)

BENCH_TESTS = tests/bench/experiments.sh tests/bench/failures.sh tests/bench/layers.sh \
	tests/bench/run.sh
TESTS += tests/bench/arithmetic.test $(BENCH_TESTS)
EXTRA_DIST += $(BENCH_TESTS) tests/bench/bench.sh tests/bench/mounted.sh
