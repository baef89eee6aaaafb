check_PROGRAMS += tests/faults/faults.test tests/faults/settling.test
TESTS += tests/faults/settling.test tests/faults/faults.test

tests_faults_faults_test_SOURCES = \
	tests/faults/death.c tests/faults/death.h \
	tests/faults/errors.c \
	tests/faults/kills.c \
	tests/faults/leases.c \
	tests/faults/optional.c \
	tests/faults/rules.c \
	tests/faults/shared_syncs.c \
	tests/faults/stalls.c \
	tests/faults/stalls4.c \
	tests/faults/suite.c tests/faults/suite.h \
	tests/faults/truncation.c \
	tests/faults/version4.c
tests_faults_faults_test_LDADD = $(FAULTY_LIBS)

tests_faults_settling_test_SOURCES = \
	tests/faults/death.c tests/faults/death.h \
	tests/faults/settling/changes.c tests/faults/settling/changes.h \
	tests/faults/settling/changes4.c \
	tests/faults/settling/describe.c tests/faults/settling/describe.h \
	tests/faults/settling/doubts.c \
	tests/faults/settling/gap.c \
	tests/faults/settling/races.c \
	tests/faults/settling/scene.c tests/faults/settling/scene.h \
	tests/faults/settling/steps.c \
	tests/faults/settling/suite.c tests/faults/settling/suite.h
tests_faults_settling_test_LDADD = $(FAULTY_LIBS)
