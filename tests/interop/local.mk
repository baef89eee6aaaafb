# These judge the program as users get it, so the sanitizer builds leave them out.
SCRIPT_TESTS = \
	tests/interop/linux-client.sh \
	tests/interop/linux-locks.sh \
	tests/interop/no-ipv6-kernel.sh \
	tests/interop/portmap-builtin.sh \
	tests/interop/portmap-rpcbind.sh \
	tests/interop/host-locks.sh \
	tests/interop/u-boot.sh \
	tests/interop/bare-host.sh \
	tests/layers.sh \
	tests/manuals.sh

if !SANITIZED
TESTS += $(SCRIPT_TESTS)
endif

EXTRA_DIST += $(SCRIPT_TESTS)

if HAVE_TEST_LIBRARIES
if !SANITIZED
check_PROGRAMS += tests/interop/dissector.test
TESTS += tests/interop/dissector.test
endif

tests_interop_dissector_test_SOURCES = \
	tests/interop/dissector/capture.c tests/interop/dissector/capture.h \
	tests/interop/dissector/suite.c \
	tests/interop/dissector/tour.c tests/interop/dissector/tour.h
tests_interop_dissector_test_LDADD = $(WIRE_LIBS)
endif
