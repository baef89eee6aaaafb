INTEROP_TESTS = \
	tests/interop/linux-client.sh \
	tests/interop/linux-restarts.sh \
	tests/interop/linux-tls.sh \
	tests/interop/linux-kerberos.sh \
	tests/interop/linux-sharing.sh \
	tests/interop/linux-disks.sh \
	tests/interop/linux-locks.sh \
	tests/interop/linux-version-4.sh \
	tests/interop/no-ipv6-kernel.sh \
	tests/interop/portmap-builtin.sh \
	tests/interop/portmap-rpcbind.sh \
	tests/interop/host-locks.sh \
	tests/interop/u-boot.sh \
	tests/interop/bare-host.sh
TESTS += $(INTEROP_TESTS)
EXTRA_DIST += $(INTEROP_TESTS) tests/interop/locking.sh tests/interop/workloads.sh
EXTRA_DIST += tests/interop/capture.sh tests/interop/interrupted.sh

check_PROGRAMS += tests/interop/churner tests/interop/renamer
tests_interop_churner_SOURCES = tests/interop/churner.c
tests_interop_renamer_SOURCES = tests/interop/renamer.c

if HAVE_TEST_LIBRARIES
check_PROGRAMS += tests/interop/dissector.test
TESTS += tests/interop/dissector.test

tests_interop_dissector_test_SOURCES = \
	tests/interop/dissector/capture.c tests/interop/dissector/capture.h \
	tests/interop/dissector/suite.c \
	tests/interop/dissector/every_call.c tests/interop/dissector/every_call.h
tests_interop_dissector_test_LDADD = $(WIRE_LIBS)
endif
