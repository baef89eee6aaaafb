noinst_LIBRARIES += fsal/libfsal.a
fsal_libfsal_a_SOURCES = \
	fsal/backend.h \
	fsal/fsal.c fsal/fsal.h

noinst_LIBRARIES += fsal/posix/libposix.a
fsal_posix_libposix_a_SOURCES = \
	fsal/posix/backend.c \
	fsal/posix/confine.c \
	fsal/posix/data.c \
	fsal/posix/descriptors.c fsal/posix/descriptors.h \
	fsal/posix/file.c \
	fsal/posix/filesystems.c \
	fsal/posix/id_ranges.c fsal/posix/id_ranges.h \
	fsal/posix/identity.c \
	fsal/posix/ids.c \
	fsal/posix/internal.h \
	fsal/posix/locks.c \
	fsal/posix/lookup.c \
	fsal/posix/map/map.c fsal/posix/map/map.h \
	fsal/posix/map/map_file.c fsal/posix/map/map_file.h \
	fsal/posix/map/mapped.c fsal/posix/map/mapped.h \
	fsal/posix/map/search.c \
	fsal/posix/mergerfs.c \
	fsal/posix/mounts.c \
	fsal/posix/names.c \
	fsal/posix/open.c \
	fsal/posix/posix.h \
	fsal/posix/setattr.c \
	fsal/posix/state_dir.c \
	fsal/posix/sync.c \
	fsal/posix/system.c \
	fsal/posix/ticker.c fsal/posix/ticker.h \
	fsal/posix/volume.c
