check_LIBRARIES += tests/watch/support/libwatch.a
tests_watch_support_libwatch_a_SOURCES = \
	tests/watch/support/load.c tests/watch/support/load.h \
	tests/watch/support/prometheus.c tests/watch/support/prometheus.h \
	tests/watch/support/watch.c tests/watch/support/watch.h

WATCH_LIBS = tests/watch/support/libwatch.a $(BOX_LIBS) -lm

WATCH_TESTS = \
	tests/watch/advise.test \
	tests/watch/arithmetic.test \
	tests/watch/monitoring.test \
	tests/watch/prometheus.test \
	tests/watch/top.test \
	tests/watch/watch.test
check_PROGRAMS += $(WATCH_TESTS)
TESTS += $(WATCH_TESTS)

tests_watch_watch_test_SOURCES = \
	tests/watch/clients.c \
	tests/watch/commands.c \
	tests/watch/counters.c \
	tests/watch/files.c \
	tests/watch/forms.c \
	tests/watch/nfs4.c \
	tests/watch/settings.c \
	tests/watch/settings_file.c \
	tests/watch/suite.c tests/watch/suite.h \
	tests/watch/trace.c \
	tests/watch/watcher.c tests/watch/watcher.h \
	tests/watch/admin_clients.c
tests_watch_watch_test_LDADD = $(WATCH_LIBS)

tests_watch_advise_test_SOURCES = tests/watch/advise.c
tests_watch_advise_test_LDADD = $(WATCH_LIBS)
tests_watch_arithmetic_test_SOURCES = tests/watch/arithmetic.c
tests_watch_arithmetic_test_LDADD = tools/ctl/libctl.a $(UNIT_TEST_LIBS) $(JANSSON_LIBS) -lm
tests_watch_monitoring_test_SOURCES = tests/watch/monitoring.c
tests_watch_monitoring_test_LDADD = $(WATCH_LIBS)
tests_watch_prometheus_test_SOURCES = tests/watch/prometheus.c
tests_watch_prometheus_test_LDADD = $(WATCH_LIBS)
tests_watch_top_test_SOURCES = tests/watch/top.c
tests_watch_top_test_LDADD = $(WATCH_LIBS)

TESTS += tests/watch/why.sh
EXTRA_DIST += tests/watch/why.sh
