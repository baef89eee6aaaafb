check_PROGRAMS += tests/nfs4/nfs4.test
TESTS += tests/nfs4/nfs4.test

tests_nfs4_nfs4_test_SOURCES = \
	tests/nfs4/acls.c \
	tests/nfs4/attributes.c \
	tests/nfs4/changes.c \
	tests/nfs4/copies.c \
	tests/nfs4/crossing.c \
	tests/nfs4/holes.c \
	tests/nfs4/listings.c \
	tests/nfs4/options.c \
	tests/nfs4/pseudo.c \
	tests/nfs4/refusals.c \
	tests/nfs4/suite.c tests/nfs4/suite.h \
	tests/nfs4/xattrs.c
tests_nfs4_nfs4_test_LDADD = $(BOX_LIBS)
