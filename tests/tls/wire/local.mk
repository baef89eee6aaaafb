if WITH_TLS
check_PROGRAMS += tests/tls/wire.test
TESTS += tests/tls/wire.test

tests_tls_wire_test_SOURCES = \
	tests/faults/death.c tests/faults/death.h \
	tests/tls/wire/exports.c \
	tests/tls/wire/files.c \
	tests/tls/wire/half_open.c \
	tests/tls/wire/handshake.c \
	tests/tls/wire/names.c \
	tests/tls/wire/probe.c \
	tests/tls/wire/records.c \
	tests/tls/wire/reload.c \
	tests/tls/wire/retries.c \
	tests/tls/wire/suite.c tests/tls/wire/suite.h \
	tests/tls/wire/version4.c
tests_tls_wire_test_LDADD = tests/support/secure/libtls.a tests/support/state/libstate.a \
	$(FAULTY_LIBS) $(GNUTLS_LIBS)
endif
