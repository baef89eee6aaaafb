FAILOVER_TESTS = \
	tests/failover/linux-client.sh \
	tests/failover/cephfs.sh \
	tests/failover/pair.sh \
	tests/failover/one-machine.sh
TESTS += $(FAILOVER_TESTS)
EXTRA_DIST += $(FAILOVER_TESTS) tests/failover/calls.sh tests/failover/machines.sh
EXTRA_DIST += tests/failover/version-1
