check_LIBRARIES += tests/unit/exports/libfixture.a
tests_unit_exports_libfixture_a_SOURCES = \
	tests/unit/exports/fixture.c tests/unit/exports/fixture.h

EXPORTS_TEST_LIBS = tests/unit/exports/libfixture.a $(UNIT_TEST_LIBS)

EXPORTS_TESTS = \
	tests/unit/exports/files.test \
	tests/unit/exports/groups.test \
	tests/unit/exports/match.test \
	tests/unit/exports/mutation.test \
	tests/unit/exports/options.test \
	tests/unit/exports/syntax.test \
	tests/unit/exports/system.test
check_PROGRAMS += $(EXPORTS_TESTS)
TESTS += $(EXPORTS_TESTS)

tests_unit_exports_files_test_SOURCES = tests/unit/exports/files.c
tests_unit_exports_files_test_LDADD = $(EXPORTS_TEST_LIBS)

tests_unit_exports_groups_test_SOURCES = tests/unit/exports/groups.c
tests_unit_exports_groups_test_LDFLAGS = \
	-Wl,--wrap=clock_gettime,--wrap=getgrouplist,--wrap=getpwuid_r

tests_unit_exports_match_test_SOURCES = tests/unit/exports/match.c
tests_unit_exports_match_test_LDADD = $(EXPORTS_TEST_LIBS)

tests_unit_exports_mutation_test_SOURCES = tests/unit/exports/mutation.c
tests_unit_exports_mutation_test_LDADD = $(EXPORTS_TEST_LIBS)

tests_unit_exports_options_test_SOURCES = tests/unit/exports/options.c
tests_unit_exports_options_test_LDADD = $(EXPORTS_TEST_LIBS)

tests_unit_exports_syntax_test_SOURCES = tests/unit/exports/syntax.c
tests_unit_exports_syntax_test_LDADD = $(EXPORTS_TEST_LIBS)

tests_unit_exports_system_test_SOURCES = tests/unit/exports/system.c
tests_unit_exports_system_test_LDADD = $(EXPORTS_TEST_LIBS)
