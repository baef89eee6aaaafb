check_PROGRAMS += tests/nfs4state/nfs4state.test
TESTS += tests/nfs4state/nfs4state.test

tests_nfs4state_nfs4state_test_SOURCES = \
	tests/nfs4state/admin.c \
	tests/nfs4state/back_channel.c \
	tests/nfs4state/delegations.c \
	tests/nfs4state/grace.c \
	tests/nfs4state/grace_files.c \
	tests/nfs4state/kernel.c tests/nfs4state/kernel.h \
	tests/nfs4state/leases.c \
	tests/nfs4state/limits.c \
	tests/nfs4state/locks.c \
	tests/nfs4state/opens.c \
	tests/nfs4state/races.c \
	tests/nfs4state/recalls.c \
	tests/nfs4state/retries.c \
	tests/nfs4state/slots.c \
	tests/nfs4state/stateids.c \
	tests/nfs4state/suite.c tests/nfs4state/suite.h
tests_nfs4state_nfs4state_test_LDADD = tests/support/state/libstate.a $(FAULTY_LIBS)
EXTRA_tests_nfs4state_nfs4state_test_DEPENDENCIES = tests/nfs4state/shardnfsd$(EXEEXT)

check_PROGRAMS += tests/nfs4state/shardnfsd
tests_nfs4state_shardnfsd_SOURCES = $(shardnfsd_SOURCES) tests/nfs4state/leases_as_delegations.c
tests_nfs4state_shardnfsd_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=fcntl64
tests_nfs4state_shardnfsd_LDADD = $(shardnfsd_LDADD)
