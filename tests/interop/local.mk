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

EXTRA_DIST += $(SCRIPT_TESTS) \
	tests/interop/harness/daemon.sh \
	tests/interop/harness/discovery.sh \
	tests/interop/harness/fetch-kernel \
	tests/interop/harness/guest-init \
	tests/interop/harness/guest.sh \
	tests/interop/harness/sandbox.sh \
	tests/support/tap.sh
