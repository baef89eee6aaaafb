if WITH_KERBEROS
if WITH_TLS
check_PROGRAMS += tests/kerberos/kerberos.test
TESTS += tests/kerberos/kerberos.test

tests_kerberos_kerberos_test_SOURCES = \
	tests/faults/death.c tests/faults/death.h \
	tests/kerberos/calls.c \
	tests/kerberos/contexts.c \
	tests/kerberos/exports.c \
	tests/kerberos/keytab.c \
	tests/kerberos/realm.c tests/kerberos/realm.h \
	tests/kerberos/retries.c \
	tests/kerberos/state.c \
	tests/kerberos/suite.c tests/kerberos/suite.h \
	tests/kerberos/users.c \
	tests/kerberos/window.c
tests_kerberos_kerberos_test_LDADD = tests/support/secure/libgss.a tests/support/secure/libtls.a \
	tests/support/state/libstate.a $(FAULTY_LIBS) $(KERBEROS_LIBS) $(GNUTLS_LIBS)
endif
endif
