WIRE_TESTS = \
	tests/wire/acls.test \
	tests/wire/durability.test \
	tests/wire/exports.test \
	tests/wire/files.test \
	tests/wire/handles.test \
	tests/wire/libnfs.test \
	tests/wire/lifecycle.test \
	tests/wire/listings.test \
	tests/wire/local_users.test \
	tests/wire/long_reads.test \
	tests/wire/mount.test \
	tests/wire/names.test \
	tests/wire/permissions.test \
	tests/wire/portmap.test \
	tests/wire/properties.test \
	tests/wire/replay.test \
	tests/wire/rpc.test \
	tests/wire/versions.test
check_PROGRAMS += $(WIRE_TESTS)
TESTS += $(WIRE_TESTS)

tests_wire_acls_test_SOURCES = tests/wire/acls.c
tests_wire_acls_test_LDADD = $(WIRE_LIBS)
tests_wire_durability_test_SOURCES = tests/wire/durability.c
tests_wire_durability_test_LDADD = $(WIRE_LIBS)
tests_wire_exports_test_SOURCES = tests/wire/exports.c
tests_wire_exports_test_LDADD = $(WIRE_LIBS)
tests_wire_files_test_SOURCES = tests/wire/files.c
tests_wire_files_test_LDADD = $(WIRE_LIBS)
tests_wire_handles_test_SOURCES = tests/wire/handles.c
tests_wire_handles_test_LDADD = $(WIRE_LIBS)
tests_wire_libnfs_test_SOURCES = tests/wire/libnfs.c
tests_wire_libnfs_test_LDADD = $(WIRE_LIBS)
tests_wire_lifecycle_test_SOURCES = tests/wire/lifecycle.c
tests_wire_lifecycle_test_LDADD = $(WIRE_LIBS)
tests_wire_listings_test_SOURCES = tests/wire/listings.c
tests_wire_listings_test_LDADD = $(WIRE_LIBS)
tests_wire_local_users_test_SOURCES = tests/wire/local_users.c
tests_wire_local_users_test_LDADD = $(WIRE_LIBS)
tests_wire_long_reads_test_SOURCES = tests/wire/long_reads.c
tests_wire_long_reads_test_LDADD = $(WIRE_LIBS)
tests_wire_mount_test_SOURCES = tests/wire/mount.c
tests_wire_mount_test_LDADD = $(WIRE_LIBS)
tests_wire_names_test_SOURCES = tests/wire/names.c
tests_wire_names_test_LDADD = $(WIRE_LIBS)
tests_wire_permissions_test_SOURCES = tests/wire/permissions.c
tests_wire_permissions_test_LDADD = $(WIRE_LIBS)
tests_wire_portmap_test_SOURCES = tests/wire/portmap.c
tests_wire_portmap_test_LDADD = $(WIRE_LIBS)
tests_wire_properties_test_SOURCES = \
	tests/wire/properties.c tests/wire/properties.h \
	tests/wire/properties4.c
tests_wire_properties_test_LDADD = $(BOX_LIBS)
tests_wire_replay_test_SOURCES = tests/wire/replay.c
tests_wire_replay_test_LDADD = $(WIRE_LIBS)
tests_wire_rpc_test_SOURCES = tests/wire/rpc.c
tests_wire_rpc_test_LDADD = $(WIRE_LIBS)
tests_wire_versions_test_SOURCES = tests/wire/versions.c
tests_wire_versions_test_LDADD = $(BOX_LIBS)
