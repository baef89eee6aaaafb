check_LIBRARIES += tests/retry/libretry.a
tests_retry_libretry_a_SOURCES = tests/retry/retry.c tests/retry/retry.h

RETRY_LIBS = tests/retry/libretry.a $(WIRE_LIBS)

RETRY_TESTS = \
	tests/retry/identity.test \
	tests/retry/ports.test \
	tests/retry/restarts.test \
	tests/retry/running.test \
	tests/retry/tuning.test
check_PROGRAMS += $(RETRY_TESTS)
TESTS += $(RETRY_TESTS)

tests_retry_identity_test_SOURCES = tests/retry/identity.c
tests_retry_identity_test_LDADD = $(RETRY_LIBS)
tests_retry_ports_test_SOURCES = tests/retry/ports.c
tests_retry_ports_test_LDADD = $(RETRY_LIBS)
tests_retry_restarts_test_SOURCES = tests/retry/restarts.c
tests_retry_restarts_test_LDADD = $(RETRY_LIBS)
tests_retry_running_test_SOURCES = tests/retry/running.c
tests_retry_running_test_LDADD = $(RETRY_LIBS)
tests_retry_tuning_test_SOURCES = tests/retry/tuning.c
tests_retry_tuning_test_LDADD = $(RETRY_LIBS)
