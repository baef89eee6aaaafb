noinst_LIBRARIES += drc/libdrc.a
drc_libdrc_a_SOURCES = \
	drc/budget.c \
	drc/calls.c \
	drc/counted_mutex.h \
	drc/drc.c \
	drc/drc.h \
	drc/entry.c \
	drc/evict.c \
	drc/internal.h \
	drc/journal.c \
	drc/journal_format.h \
	drc/key.c \
	drc/link.c \
	drc/long_digest.c \
	drc/lookup.c \
	drc/recovery.c \
	drc/stats.c \
	drc/table.c
