check_PROGRAMS += tests/unit/locks/locks.test
TESTS += tests/unit/locks/locks.test

tests_unit_locks_locks_test_SOURCES = \
	tests/unit/locks/fixture.c tests/unit/locks/fixture.h \
	tests/unit/locks/ranges.c \
	tests/unit/locks/requests.c \
	tests/unit/locks/storm.c
tests_unit_locks_locks_test_LDADD = $(FSAL_TEST_LIBS)

check_PROGRAMS += tests/unit/locks/changes.test
TESTS += tests/unit/locks/changes.test

tests_unit_locks_changes_test_SOURCES = tests/unit/locks/changes.c
tests_unit_locks_changes_test_LDADD = $(FSAL_TEST_LIBS)
tests_unit_locks_changes_test_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=clock_gettime
