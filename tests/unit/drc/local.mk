check_LIBRARIES += tests/unit/drc/libfixture.a
tests_unit_drc_libfixture_a_SOURCES = \
	tests/unit/drc/fixture.c tests/unit/drc/fixture.h \
	tests/unit/drc/reference.c tests/unit/drc/reference.h \
	tests/unit/drc/tuner.c tests/unit/drc/tuner.h

# None of the server's libraries is linked, which shows that the cache needs none.
DRC_TEST_LIBS = tests/unit/drc/libfixture.a tests/support/libsupport.a drc/libdrc.a \
	$(XXHASH_LIBS) $(CHECK_LIBS)

DRC_TESTS = \
	tests/unit/drc/digest.test \
	tests/unit/drc/journal.test \
	tests/unit/drc/long_replies.test \
	tests/unit/drc/model.test \
	tests/unit/drc/retention.test \
	tests/unit/drc/rules.test \
	tests/unit/drc/storm.test \
	tests/unit/drc/tuning.test
check_PROGRAMS += $(DRC_TESTS)
TESTS += $(DRC_TESTS)

tests_unit_drc_digest_test_SOURCES = tests/unit/drc/digest.c
tests_unit_drc_digest_test_LDADD = $(DRC_TEST_LIBS)
tests_unit_drc_journal_test_SOURCES = tests/unit/drc/journal.c
tests_unit_drc_journal_test_LDADD = $(DRC_TEST_LIBS)
tests_unit_drc_long_replies_test_SOURCES = tests/unit/drc/long_replies.c
tests_unit_drc_long_replies_test_LDADD = $(DRC_TEST_LIBS)
tests_unit_drc_long_replies_test_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=malloc
tests_unit_drc_model_test_SOURCES = tests/unit/drc/model.c
tests_unit_drc_model_test_LDADD = $(DRC_TEST_LIBS)
tests_unit_drc_retention_test_SOURCES = tests/unit/drc/retention.c
tests_unit_drc_retention_test_LDADD = $(DRC_TEST_LIBS)
tests_unit_drc_rules_test_SOURCES = tests/unit/drc/rules.c
tests_unit_drc_rules_test_LDADD = $(DRC_TEST_LIBS)
tests_unit_drc_storm_test_SOURCES = tests/unit/drc/storm.c
tests_unit_drc_storm_test_LDADD = $(DRC_TEST_LIBS)
tests_unit_drc_tuning_test_SOURCES = tests/unit/drc/tuning.c
tests_unit_drc_tuning_test_LDADD = $(DRC_TEST_LIBS)
