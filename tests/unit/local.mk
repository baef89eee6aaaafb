UNIT_TESTS = \
	tests/unit/time64.test \
	tests/unit/base/base.test \
	tests/unit/base/store.test \
	tests/unit/codecs/codecs.test \
	tests/unit/fsal/mounts.test \
	tests/unit/fsal/posix.test \
	tests/unit/fsal/search.test \
	tests/unit/fsal/unprivileged.test \
	tests/unit/net/pool.test \
	tests/unit/net/quota.test \
	tests/unit/net/busy_poll.test \
	tests/unit/net/transport.test \
	tests/unit/ops/name_locks.test \
	tests/unit/ops/objects.test \
	tests/unit/rpc/dispatch.test
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

tests_unit_time64_test_LDADD = $(UNIT_TEST_LIBS)
tests_unit_time64_test_SOURCES = tests/unit/time64.c

tests_unit_base_base_test_LDADD = $(UNIT_TEST_LIBS)
tests_unit_base_base_test_LDFLAGS = -Wl,--wrap=clock_gettime
tests_unit_base_base_test_SOURCES = \
	tests/unit/base/address.c \
	tests/unit/base/base.c tests/unit/base/base.h \
	tests/unit/base/figures.c \
	tests/unit/base/flags.c \
	tests/unit/base/log.c \
	tests/unit/base/settings_file.c \
	tests/unit/base/settings_save.c \
	tests/unit/base/state.c \
	tests/unit/base/text.c

tests_unit_base_store_test_LDADD = $(UNIT_TEST_LIBS)
tests_unit_base_store_test_SOURCES = \
	tests/unit/base/store.c \
	tests/unit/base/store_damage.c \
	tests/unit/base/store_fixture.c tests/unit/base/store_fixture.h \
	tests/unit/base/store_kills.c

tests_unit_codecs_codecs_test_LDADD = $(UNIT_TEST_LIBS)
tests_unit_codecs_codecs_test_SOURCES = \
	tests/unit/codecs/codecs.c tests/unit/codecs/codecs.h \
	tests/unit/codecs/cookies.c \
	tests/unit/codecs/handle.c \
	tests/unit/codecs/nfs3_vectors.c \
	tests/unit/codecs/record.c \
	tests/unit/codecs/rpc_vectors.c \
	tests/unit/codecs/xdr.c

tests_unit_fsal_mounts_test_LDADD = $(FSAL_TEST_LIBS)
tests_unit_fsal_mounts_test_SOURCES = tests/unit/fsal/mounts.c

tests_unit_fsal_posix_test_LDADD = $(FSAL_TEST_LIBS)
tests_unit_fsal_posix_test_SOURCES = \
	tests/unit/fsal/confinement.c \
	tests/unit/fsal/descriptors.c \
	tests/unit/fsal/ids.c \
	tests/unit/fsal/listing.c \
	tests/unit/fsal/locks.c \
	tests/unit/fsal/map.c \
	tests/unit/fsal/names.c \
	tests/unit/fsal/open_files.c \
	tests/unit/fsal/operations.c \
	tests/unit/fsal/posix.c \
	tests/unit/fsal/random.c \
	tests/unit/fsal/rights.c \
	tests/unit/fsal/sync.c

tests_unit_fsal_search_test_LDADD = $(FSAL_TEST_LIBS)
tests_unit_fsal_search_test_LDFLAGS = -Wl,--wrap=readdir64
tests_unit_fsal_search_test_SOURCES = tests/unit/fsal/search.c

tests_unit_fsal_unprivileged_test_LDADD = $(FSAL_TEST_LIBS)
tests_unit_fsal_unprivileged_test_SOURCES = tests/unit/fsal/unprivileged.c

tests_unit_net_pool_test_LDADD = $(UNIT_TEST_LIBS)
tests_unit_net_pool_test_LDFLAGS = -Wl,--wrap=clock_gettime
tests_unit_net_pool_test_SOURCES = tests/unit/net/pool.c

tests_unit_net_quota_test_LDADD = $(UNIT_TEST_LIBS)
tests_unit_net_quota_test_SOURCES = tests/unit/net/quota.c

tests_unit_net_busy_poll_test_LDADD = $(UNIT_TEST_LIBS)
tests_unit_net_busy_poll_test_SOURCES = tests/unit/net/busy_poll.c

tests_unit_net_transport_test_LDADD = $(UNIT_TEST_LIBS)
tests_unit_net_transport_test_LDFLAGS = -Wl,--wrap=clock_gettime
tests_unit_net_transport_test_SOURCES = tests/unit/net/transport.c

tests_unit_ops_name_locks_test_LDADD = $(UNIT_TEST_LIBS)
tests_unit_ops_name_locks_test_SOURCES = tests/unit/ops/name_locks.c

tests_unit_ops_objects_test_LDADD = $(UNIT_TEST_LIBS) $(JEMALLOC_LIBS)
tests_unit_ops_objects_test_LDFLAGS = -Wl,--wrap=handles_check,--wrap=fsal_find,--wrap=fsal_sync
tests_unit_ops_objects_test_SOURCES = tests/unit/ops/objects.c

tests_unit_rpc_dispatch_test_LDADD = $(UNIT_TEST_LIBS)
tests_unit_rpc_dispatch_test_SOURCES = tests/unit/rpc/dispatch.c

# A benchmark, which is here because tools/ may not use the file layer.
check_PROGRAMS += map-memory
map_memory_LDADD = $(SERVER_LIBS) $(JEMALLOC_LIBS)
map_memory_SOURCES = tests/unit/fsal/map_memory.c
