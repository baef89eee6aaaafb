check_LIBRARIES += tests/support/libsupport.a
tests_support_libsupport_a_SOURCES = \
	tests/support/scratch.c tests/support/scratch.h \
	tests/support/suite.c tests/support/suite.h

# What a test program links with, unless it says otherwise.
LDADD = tests/support/libsupport.a $(SERVER_LIBS) $(CHECK_LIBS)

check_LIBRARIES += tests/support/unit/libunit.a
tests_support_unit_libunit_a_SOURCES = \
	tests/support/unit/clock.c tests/support/unit/clock.h \
	tests/support/unit/common.c tests/support/unit/common.h \
	tests/support/unit/mock_resolver.c tests/support/unit/mock_resolver.h

UNIT_TEST_LIBS = tests/support/unit/libunit.a $(LDADD)

check_LIBRARIES += tests/support/fsal/libfixture.a
tests_support_fsal_libfixture_a_SOURCES = \
	tests/support/fsal/fixture.c tests/support/fsal/fixture.h \
	tests/support/fsal/short_forms.c

FSAL_TEST_LIBS = tests/support/fsal/libfixture.a $(UNIT_TEST_LIBS)

check_LIBRARIES += tests/support/wire/libwire.a
tests_support_wire_libwire_a_SOURCES = \
	tests/support/wire/basics.c tests/support/wire/basics.h \
	tests/support/wire/chance.c tests/support/wire/chance.h \
	tests/support/wire/daemon.c tests/support/wire/daemon.h \
	tests/support/wire/dialect.c tests/support/wire/dialect.h \
	tests/support/wire/disk.c tests/support/wire/disk.h \
	tests/support/wire/libnfs.c tests/support/wire/libnfs.h \
	tests/support/wire/local.c tests/support/wire/local.h \
	tests/support/wire/machine.c tests/support/wire/machine.h \
	tests/support/wire/mount3.c tests/support/wire/mount3.h \
	tests/support/wire/nfs2_calls.c tests/support/wire/nfs2_calls.h \
	tests/support/wire/nfs3_calls.c tests/support/wire/nfs3_calls.h \
	tests/support/wire/nfs3_results.c tests/support/wire/nfs3_results.h \
	tests/support/wire/nfs4.c tests/support/wire/nfs4.h \
	tests/support/wire/nfs4_attributes.c tests/support/wire/nfs4_attributes.h \
	tests/support/wire/nfs4_callbacks.c tests/support/wire/nfs4_callbacks.h \
	tests/support/wire/nfs4_calls.c tests/support/wire/nfs4_calls.h \
	tests/support/wire/nfs4_numbers.h \
	tests/support/wire/nfs4_results.c tests/support/wire/nfs4_results.h \
	tests/support/wire/nfs4_state_calls.c \
	tests/support/wire/nfsacl.c tests/support/wire/nfsacl.h \
	tests/support/wire/nlm.c tests/support/wire/nlm.h \
	tests/support/wire/program.c tests/support/wire/program.h \
	tests/support/wire/retry.c tests/support/wire/retry.h \
	tests/support/wire/rpc.c tests/support/wire/rpc.h \
	tests/support/wire/samples.c tests/support/wire/samples.h \
	tests/support/wire/sandbox.c tests/support/wire/sandbox.h \
	tests/support/wire/stream.c tests/support/wire/stream.h \
	tests/support/wire/translation.c tests/support/wire/translation.h \
	tests/support/wire/wire.c tests/support/wire/wire.h \
	tests/support/wire/xdr.c tests/support/wire/xdr.h \
	tests/support/wire/numbers.h

# None of the daemon's code is linked in: these tests reach it only over the network.
WIRE_LIBS = tests/support/wire/libwire.a tests/support/libsupport.a \
	$(LIBNFS_LIBS) $(JANSSON_LIBS) $(CHECK_LIBS)

check_LIBRARIES += tests/support/box/libbox.a
tests_support_box_libbox_a_SOURCES = \
	tests/support/box/box.c tests/support/box/box.h \
	tests/support/box/causes.c tests/support/box/causes.h \
	tests/support/box/filesystems.c tests/support/box/filesystems.h \
	tests/support/box/grace_list.c tests/support/box/grace_list.h \
	tests/support/box/privilege.c tests/support/box/privilege.h

BOX_LIBS = tests/support/box/libbox.a $(WIRE_LIBS) $(XXHASH_LIBS)

check_LIBRARIES += tests/support/state/libstate.a
tests_support_state_libstate_a_SOURCES = \
	tests/support/state/clients.c tests/support/state/clients.h \
	tests/support/state/delegated.c tests/support/state/delegated.h

if WITH_TLS
check_LIBRARIES += tests/support/secure/libtls.a
tests_support_secure_libtls_a_SOURCES = \
	tests/support/secure/certificates.c tests/support/secure/certificates.h \
	tests/support/secure/gnutls.h \
	tests/support/secure/tls.c tests/support/secure/tls.h
endif

if WITH_KERBEROS
check_LIBRARIES += tests/support/secure/libgss.a
tests_support_secure_libgss_a_SOURCES = tests/support/secure/gss.c tests/support/secure/gss.h
endif
