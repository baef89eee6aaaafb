ACLOCAL_AMFLAGS = -I tools/m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) \
	$(TIRPC_CFLAGS) $(EVENT_CFLAGS) $(XXHASH_CFLAGS) $(SODIUM_CFLAGS) $(JANSSON_CFLAGS) \
	$(INIH_CFLAGS) $(LMDB_CFLAGS) $(ACL_CFLAGS) $(NCURSES_CFLAGS) $(GNUTLS_CFLAGS) \
	$(KERBEROS_CFLAGS)
AM_CFLAGS = -std=gnu17 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla -fPIE $(HARDENING_FLAGS) $(SANITIZER_FLAGS)
AM_LDFLAGS = -pie -Wl,-z,relro,-z,now,-z,noexecstack
ARFLAGS = cr

sbin_PROGRAMS =
noinst_LIBRARIES =
check_LIBRARIES =
check_PROGRAMS =
TESTS =
EXTRA_DIST = .ci/run .clang-format .clang-tidy .dockerignore .gitignore

dist_man_MANS = docs/shardnfs-bench.1 docs/shardnfs-exportfs.8 docs/shardnfsctl.8 docs/shardnfsd.8
dist_doc_DATA = README docs/architecture.md docs/clients.md docs/disks.md docs/drc.md \
	docs/exports.md docs/failover.md docs/formats.md docs/locks.md docs/migrating.md docs/nfs4.md \
	docs/performance.md docs/restarts.md docs/security.md \
	docs/containers.md docs/troubleshooting.md docs/tuning-threads.svg docs/tuning.md docs/upkeep.md

include drc/local.mk
include fsal/local.mk
include server/local.mk
include tools/local.mk
include tools/packaging/local.mk
include tests/local.mk
