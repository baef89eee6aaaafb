BOX_TESTS = tests/box/disks.test tests/box/exports.test
check_PROGRAMS += $(BOX_TESTS)
TESTS += $(BOX_TESTS)

tests_box_disks_test_SOURCES = \
	tests/box/disks/confinement.c \
	tests/box/disks/every_filesystem.c \
	tests/box/disks/hung.c \
	tests/box/disks/late.c \
	tests/box/disks/listings.c \
	tests/box/disks/map.c \
	tests/box/disks/numbering.c \
	tests/box/disks/one_filesystem.c \
	tests/box/disks/quirks.c \
	tests/box/disks/submounts.c \
	tests/box/disks/suite.c tests/box/disks/suite.h \
	tests/box/disks/unprivileged.c
tests_box_disks_test_LDADD = $(BOX_LIBS)

tests_box_exports_test_SOURCES = \
	tests/box/exports/callers.c \
	tests/box/exports/files.c \
	tests/box/exports/links.c \
	tests/box/exports/refusals.c \
	tests/box/exports/reload.c \
	tests/box/exports/suite.c tests/box/exports/suite.h
tests_box_exports_test_LDADD = $(BOX_LIBS)
