EXPORTFS_TESTS = tests/exportfs/like-nfs-utils.sh tests/exportfs/serving.sh
TESTS += $(EXPORTFS_TESTS)
EXTRA_DIST += $(EXPORTFS_TESTS) tests/exportfs/common.sh
