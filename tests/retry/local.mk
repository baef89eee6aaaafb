check_PROGRAMS += tests/retry/proxy/proxy
tests_retry_proxy_proxy_SOURCES = \
	tests/retry/proxy/calls.c tests/retry/proxy/calls.h \
	tests/retry/proxy/faults.c tests/retry/proxy/faults.h \
	tests/retry/proxy/main.c \
	tests/retry/proxy/relay.c tests/retry/proxy/relay.h
tests_retry_proxy_proxy_LDADD = $(XXHASH_LIBS)

RETRY_TESTS = \
	tests/retry/identity.test \
	tests/retry/libnfs.test \
	tests/retry/ports.test \
	tests/retry/restarts.test \
	tests/retry/running.test \
	tests/retry/shortage.test \
	tests/retry/tuning.test \
	tests/retry/upgrade.test
check_PROGRAMS += $(RETRY_TESTS)
TESTS += $(RETRY_TESTS)

TESTS += tests/retry/linux-client.sh
EXTRA_DIST += tests/retry/linux-client.sh

tests_retry_identity_test_SOURCES = tests/retry/identity.c
tests_retry_identity_test_LDADD = $(WIRE_LIBS)
tests_retry_libnfs_test_SOURCES = tests/retry/libnfs.c
tests_retry_libnfs_test_LDADD = $(WIRE_LIBS)
tests_retry_ports_test_SOURCES = tests/retry/ports.c
tests_retry_ports_test_LDADD = $(WIRE_LIBS)
tests_retry_restarts_test_SOURCES = tests/retry/restarts.c
tests_retry_restarts_test_LDADD = $(WIRE_LIBS)
tests_retry_running_test_SOURCES = tests/retry/running.c
tests_retry_running_test_LDADD = $(WIRE_LIBS)
tests_retry_shortage_test_SOURCES = tests/retry/shortage.c
tests_retry_shortage_test_LDADD = $(WIRE_LIBS)
tests_retry_tuning_test_SOURCES = tests/retry/tuning.c
tests_retry_tuning_test_LDADD = $(WIRE_LIBS)
tests_retry_upgrade_test_SOURCES = tests/retry/upgrade.c
tests_retry_upgrade_test_LDADD = $(WIRE_LIBS) $(XXHASH_LIBS)
