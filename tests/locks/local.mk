check_PROGRAMS += tests/locks/locks.test
TESTS += tests/locks/locks.test

tests_locks_locks_test_SOURCES = \
	tests/locks/access.c \
	tests/locks/grace.c \
	tests/locks/grace_files.c \
	tests/locks/limits.c \
	tests/locks/notices.c \
	tests/locks/ranges.c \
	tests/locks/shares.c \
	tests/locks/stalls.c \
	tests/locks/suite.c tests/locks/suite.h \
	tests/locks/waiting.c
tests_locks_locks_test_LDADD = $(FAULTY_LIBS)
