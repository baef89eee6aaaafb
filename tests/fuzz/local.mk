check_LIBRARIES += tests/fuzz/libtargets.a
tests_fuzz_libtargets_a_SOURCES = \
	tests/fuzz/calls.c tests/fuzz/calls.h \
	tests/fuzz/control.c \
	tests/fuzz/damage.c tests/fuzz/damage.h \
	tests/fuzz/exports.c \
	tests/fuzz/jail.c tests/fuzz/jail.h \
	tests/fuzz/live_state.c tests/fuzz/live_state.h \
	tests/fuzz/nfs4_ids.c tests/fuzz/nfs4_ids.h \
	tests/fuzz/nfs4_reach.c tests/fuzz/nfs4_reach.h \
	tests/fuzz/placeholders.c tests/fuzz/placeholders.h \
	tests/fuzz/sender.c tests/fuzz/sender.h \
	tests/fuzz/server.c tests/fuzz/server.h \
	tests/fuzz/settings.c \
	tests/fuzz/state.c \
	tests/fuzz/target.c tests/fuzz/target.h \
	tests/fuzz/tree.c tests/fuzz/tree.h \
	tests/support/unit/mock_resolver.c

if WITH_TLS
tests_fuzz_libtargets_a_SOURCES += \
	tests/fuzz/tls/certificates.c \
	tests/fuzz/tls/connections.c \
	tests/support/secure/certificates.c \
	tests/support/wire/basics.c
else
tests_fuzz_libtargets_a_SOURCES += tests/fuzz/tls/absent.c
endif

if WITH_KERBEROS
tests_fuzz_libtargets_a_SOURCES += \
	tests/fuzz/kerberos/calls.c \
	tests/fuzz/kerberos/keytab.c \
	tests/fuzz/kerberos/ticket.c tests/fuzz/kerberos/ticket.h
else
tests_fuzz_libtargets_a_SOURCES += tests/fuzz/kerberos/absent.c
endif

check_PROGRAMS += tests/fuzz/replay.test
TESTS += tests/fuzz/replay.test
tests_fuzz_replay_test_SOURCES = tests/fuzz/replay.c
tests_fuzz_replay_test_LDADD = tests/fuzz/libtargets.a $(LDADD) $(JEMALLOC_LIBS)

# tools/fuzz builds this, with clang.
EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/libfuzzer.c
tests_fuzz_fuzzer_LDADD = tests/fuzz/libtargets.a $(SERVER_LIBS) $(CHECK_LIBS)
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer

EXTRA_DIST += tests/fuzz/corpus tools/fuzz
