# SHARDNFS_TIME64: makes off_t and time_t 64 bits wide. As AC_DEFINEs, the two macros reach every
# later check of configure and every object, whatever flags its target sets.
AC_DEFUN([SHARDNFS_TIME64], [
	AC_DEFINE([_FILE_OFFSET_BITS], [64])
	AC_DEFINE([_TIME_BITS], [64])
	AC_MSG_CHECKING([for a 64-bit off_t and time_t])
	AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
#include <sys/types.h>
_Static_assert(sizeof(off_t) == 8 && sizeof(time_t) == 8, "too narrow");
	]])], [AC_MSG_RESULT([yes])],
		[AC_MSG_ERROR([a 32-bit machine needs glibc 2.34 or later for a 64-bit time_t])])
])

# SHARDNFS_LIBRARY_TIME: defines LIBRARY_TIME_T_SIZE, the size of the time_t with which the system's
# libraries were built. libevent records it. libtirpc does not, but a distribution builds both alike.
AC_DEFUN([SHARDNFS_LIBRARY_TIME], [
	AC_MSG_CHECKING([the size of time_t in libevent])
	shardnfs_cppflags=$CPPFLAGS
	CPPFLAGS="$CPPFLAGS $EVENT_CFLAGS"
	AC_COMPUTE_INT([shardnfs_time_size], [EVENT__SIZEOF_TIME_T], [
#include <event2/event-config.h>
#if !defined EVENT__SIZEOF_TIME_T && __SIZEOF_LONG__ == 8
#define EVENT__SIZEOF_TIME_T 8
#endif
	], [AC_MSG_ERROR([a 32-bit machine needs libevent 2.1.12 or later])])
	CPPFLAGS=$shardnfs_cppflags
	AC_MSG_RESULT([$shardnfs_time_size])
	AC_DEFINE_UNQUOTED([LIBRARY_TIME_T_SIZE], [$shardnfs_time_size])
])
