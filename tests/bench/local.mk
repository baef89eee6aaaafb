check_PROGRAMS += tests/bench/arithmetic.test tests/bench/synthetic.test
tests_bench_arithmetic_test_SOURCES = tests/bench/arithmetic.c
tests_bench_arithmetic_test_LDADD = tests/support/libsupport.a $(BENCH_LIBS) $(CHECK_LIBS)
tests_bench_synthetic_test_SOURCES = \
	tests/bench/confidence.c \
	tests/bench/synthetic.c tests/bench/synthetic.h \
	tests/bench/verdicts.c
tests_bench_synthetic_test_LDADD = $(BENCH_LIBS) $(UNIT_TEST_LIBS)

BENCH_TESTS = tests/bench/experiments.sh tests/bench/failures.sh tests/bench/layers.sh \
	tests/bench/nfs4.sh tests/bench/peers.sh tests/bench/run.sh tests/bench/syncs.sh
TESTS += tests/bench/arithmetic.test tests/bench/synthetic.test $(BENCH_TESTS)
EXTRA_DIST += $(BENCH_TESTS) tests/bench/bench.sh tests/bench/mounted.sh
