check_PROGRAMS += tests/nfs2/nfs2.test
TESTS += tests/nfs2/nfs2.test

tests_nfs2_nfs2_test_SOURCES = \
	tests/nfs2/files.c \
	tests/nfs2/listings.c \
	tests/nfs2/mount.c \
	tests/nfs2/sharing.c \
	tests/nfs2/sizes.c \
	tests/nfs2/suite.c tests/nfs2/suite.h
tests_nfs2_nfs2_test_LDADD = $(BOX_LIBS)
