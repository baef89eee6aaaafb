check_PROGRAMS += tests/limits/limits.test
TESTS += tests/limits/limits.test

tests_limits_limits_test_SOURCES = \
	tests/limits/abuse.c \
	tests/limits/connections.c \
	tests/limits/memory.c \
	tests/limits/process.c \
	tests/limits/suite.c tests/limits/suite.h
tests_limits_limits_test_LDADD = $(WIRE_LIBS)

# This inspects the binaries that users get, which are those of the plain build.
EXTRA_DIST += tests/limits/hardening.sh
if !SANITIZED
TESTS += tests/limits/hardening.sh
endif
