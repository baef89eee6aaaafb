noinst_LIBRARIES += fsal/libfsal.a
fsal_libfsal_a_SOURCES = \
	fsal/backend.h \
	fsal/fsal.c fsal/fsal.h

noinst_LIBRARIES += fsal/posix/libposix.a
fsal_posix_libposix_a_SOURCES = \
	fsal/posix/access.c \
	fsal/posix/acl.c \
	fsal/posix/attributes.c fsal/posix/attributes.h \
	fsal/posix/backend.c \
	fsal/posix/cephfs.c fsal/posix/cephfs.h \
	fsal/posix/confine.c fsal/posix/confine.h \
	fsal/posix/data.c \
	fsal/posix/delegation.c \
	fsal/posix/descriptor.c fsal/posix/descriptor.h \
	fsal/posix/descriptor_cache.c fsal/posix/descriptor_cache.h \
	fsal/posix/extents.c \
	fsal/posix/fence.c fsal/posix/fence.h \
	fsal/posix/file.c fsal/posix/file.h \
	fsal/posix/filesystems.c fsal/posix/filesystems.h \
	fsal/posix/id_ranges.c fsal/posix/id_ranges.h \
	fsal/posix/identity.c fsal/posix/identity.h \
	fsal/posix/ids.c fsal/posix/ids.h \
	fsal/posix/kernel_handles.c fsal/posix/kernel_handles.h \
	fsal/posix/limits.c \
	fsal/posix/list.c \
	fsal/posix/locks.c \
	fsal/posix/lookup.c fsal/posix/lookup.h \
	fsal/posix/map/by_number.c fsal/posix/map/by_number.h \
	fsal/posix/map/entry.h \
	fsal/posix/map/lifecycle.c \
	fsal/posix/map/lmdb_file.c fsal/posix/map/lmdb_file.h \
	fsal/posix/map/map.h \
	fsal/posix/map/numbers.c fsal/posix/map/numbers.h \
	fsal/posix/map/open_by_id.c \
	fsal/posix/map/search.c fsal/posix/map/search.h \
	fsal/posix/map/search_thread.c fsal/posix/map/search_thread.h \
	fsal/posix/map/state.h \
	fsal/posix/map/store.c fsal/posix/map/store.h \
	fsal/posix/map/tree.c fsal/posix/map/tree.h \
	fsal/posix/map/updates.c \
	fsal/posix/map/watches.c fsal/posix/map/watches.h \
	fsal/posix/mergerfs.c fsal/posix/mergerfs.h \
	fsal/posix/monotonic.h \
	fsal/posix/mode_lock.h \
	fsal/posix/names.c \
	fsal/posix/node.h \
	fsal/posix/objects.h \
	fsal/posix/open.c fsal/posix/open.h \
	fsal/posix/operations.h \
	fsal/posix/periodic.c fsal/posix/periodic.h \
	fsal/posix/posix.h \
	fsal/posix/setattr.c \
	fsal/posix/sorted_listing.c fsal/posix/sorted_listing.h \
	fsal/posix/state_guard.c fsal/posix/state_guard.h \
	fsal/posix/sync.c fsal/posix/sync.h \
	fsal/posix/syscalls.c fsal/posix/syscalls.h \
	fsal/posix/volume.c \
	fsal/posix/volume_root.c fsal/posix/volume_root.h \
	fsal/posix/xattrs.c
