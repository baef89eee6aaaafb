# Every test speaks TAP.
TEST_EXTENSIONS = .test .sh
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/tools/build-aux/tap-driver.sh
TEST_LOG_DRIVER = $(TAP_DRIVER)
SH_LOG_DRIVER = $(TAP_DRIVER)
# In a container, the daemon would warn that each test's state directory is temporary.
AM_TESTS_ENVIRONMENT = \
	unset container KUBERNETES_SERVICE_HOST; \
	export SHARDNFS_BUILD='$(abs_top_builddir)' SHARDNFS_SOURCE='$(abs_top_srcdir)' \
		SHARDNFS_SANITIZER='$(SANITIZER_FLAGS)';

# What the armhf build runs under qemu-user. The daemon cannot be among them, because Debian 12's
# QEMU does not emulate openat2().
ARMHF_TESTS = tests/unit/codecs/codecs.test tests/unit/time64.test

# make starts the tests in this order. The slowest come first, so that none is left to run alone.
include tests/install/local.mk
include tests/failover/local.mk
include tests/containers/local.mk
include tests/interop/local.mk
include tests/exportfs/local.mk

if HAVE_TEST_LIBRARIES
include tests/support/local.mk
include tests/support/faulty/local.mk
include tests/box/local.mk
include tests/kerberos/local.mk
include tests/tls/wire/local.mk
include tests/faults/local.mk
include tests/nfs4state/local.mk
include tests/restart/local.mk
include tests/locks/local.mk
include tests/retry/local.mk
include tests/limits/local.mk
include tests/nfs2/local.mk
include tests/nfs4/local.mk
include tests/tls/local.mk
include tests/watch/local.mk
include tests/bench/local.mk
include tests/wire/local.mk
include tests/soak/local.mk
include tests/formats/local.mk
include tests/fuzz/local.mk
include tests/unit/local.mk
include tests/unit/drc/local.mk
include tests/unit/exports/local.mk
include tests/unit/locks/local.mk
else
TESTS += tests/missing-libraries.sh

# The tarball would lack the scripts and samples that the files above list.
dist-hook:
	@echo '"make dist" needs Check and libnfs: on Debian, install check and libnfs-dev' >&2; exit 1
endif
EXTRA_DIST += tests/missing-libraries.sh tests/support/shell tests/support/tap.sh

# These check the source and the manual pages, which are the same in every build.
SOURCE_TESTS = tests/circles.sh tests/layers.sh tests/manuals.sh
EXTRA_DIST += $(SOURCE_TESTS)
if !SANITIZED
TESTS += $(SOURCE_TESTS)
endif
