noinst_LIBRARIES += drc/libdrc.a
drc_libdrc_a_SOURCES = \
	drc/budget.c \
	drc/calls.c \
	drc/counted_mutex.h \
	drc/drc.c drc/drc.h \
	drc/entry.c \
	drc/internal.h \
	drc/journal.c \
	drc/journal_format.h \
	drc/link.c \
	drc/long_digest.c \
	drc/recovery.c \
	drc/table.c \
	drc/trim.c
