check_PROGRAMS += tests/faults/faults.test
TESTS += tests/faults/faults.test

tests_faults_faults_test_SOURCES = \
	tests/faults/errors.c \
	tests/faults/kills.c \
	tests/faults/leases.c \
	tests/faults/optional.c \
	tests/faults/rules.c \
	tests/faults/stalls.c \
	tests/faults/stalls4.c \
	tests/faults/suite.c tests/faults/suite.h \
	tests/faults/truncation.c \
	tests/faults/version4.c
tests_faults_faults_test_LDADD = $(FAULTY_LIBS)
