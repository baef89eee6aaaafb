check_PROGRAMS += tests/bench/sums.test
tests_bench_sums_test_SOURCES = tests/bench/sums.c
tests_bench_sums_test_LDADD = tests/support/libsupport.a $(BENCH_LIBS) $(CHECK_LIBS)

BENCH_TESTS = tests/bench/experiments.sh tests/bench/failures.sh tests/bench/run.sh
TESTS += tests/bench/sums.test $(BENCH_TESTS)
EXTRA_DIST += $(BENCH_TESTS) tests/bench/bench.sh tests/bench/mounted.sh
