# Every test speaks TAP.
TEST_EXTENSIONS = .test .sh
TAP_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/tools/build-aux/tap-driver.sh
TEST_LOG_DRIVER = $(TAP_DRIVER)
SH_LOG_DRIVER = $(TAP_DRIVER)
AM_TESTS_ENVIRONMENT = \
	export SHARDNFS_BUILD='$(abs_top_builddir)' SHARDNFS_SOURCE='$(abs_top_srcdir)';

if HAVE_TEST_LIBRARIES
include tests/support/local.mk
include tests/unit/local.mk
include tests/unit/drc/local.mk
include tests/unit/exports/local.mk
include tests/unit/locks/local.mk
include tests/wire/local.mk
include tests/retry/local.mk
include tests/box/local.mk
include tests/locks/local.mk
include tests/limits/local.mk
include tests/nfs2/local.mk
include tests/watch/local.mk
include tests/bench/local.mk
include tests/soak/local.mk
include tests/fuzz/local.mk
include tests/formats/local.mk
else
TESTS += tests/missing-libraries.sh

# The tarball would lack the scripts and samples that the files above list.
dist-hook:
	@echo '"make dist" needs Check and libnfs: on Debian, install check and libnfs-dev' >&2; exit 1
endif
EXTRA_DIST += tests/missing-libraries.sh tests/support/shell tests/support/tap.sh

include tests/install/local.mk
include tests/interop/local.mk
