check_PROGRAMS += tests/restart/restart.test
TESTS += tests/restart/restart.test

tests_restart_restart_test_SOURCES = \
	tests/restart/callbacks.c \
	tests/restart/holdings.c \
	tests/restart/in_place.c \
	tests/restart/installed.c tests/restart/installed.h \
	tests/restart/leases.c \
	tests/restart/losses.c \
	tests/restart/manager.c tests/restart/manager.h \
	tests/restart/model.c \
	tests/restart/nlm.c \
	tests/restart/refusals.c \
	tests/restart/rivals.c tests/restart/rivals.h \
	tests/restart/sessions.c \
	tests/restart/store.c \
	tests/restart/suite.c tests/restart/suite.h \
	tests/restart/volumes.c
tests_restart_restart_test_LDADD = tests/support/state/libstate.a $(FAULTY_LIBS)
EXTRA_tests_restart_restart_test_DEPENDENCIES = tests/nfs4state/shardnfsd$(EXEEXT)
