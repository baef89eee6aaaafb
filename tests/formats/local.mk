check_PROGRAMS += tests/formats/formats.test
TESTS += tests/formats/formats.test
tests_formats_formats_test_SOURCES = \
	tests/formats/first_version.c \
	tests/formats/live_state.c \
	tests/formats/state_dir.c \
	tests/formats/suite.c tests/formats/suite.h
tests_formats_formats_test_LDADD = $(BOX_LIBS)

TESTS += tests/formats/names.sh
EXTRA_DIST += tests/formats/names.sh tests/formats/names.txt tests/formats/version-1
