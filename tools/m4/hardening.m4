# SHARDNFS_HARDEN(FLAG): adds FLAG to HARDENING_FLAGS if the compiler takes it.
AC_DEFUN([SHARDNFS_HARDEN], [
	AC_MSG_CHECKING([whether $CC takes $1])
	shardnfs_cflags=$CFLAGS
	CFLAGS="$CFLAGS -Werror $1"
	AC_LINK_IFELSE([AC_LANG_PROGRAM()],
		[HARDENING_FLAGS="$HARDENING_FLAGS $1"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
	CFLAGS=$shardnfs_cflags
])

# SHARDNFS_FORTIFY: adds _FORTIFY_SOURCE, unless it is set already or lacks the optimiser it needs.
AC_DEFUN([SHARDNFS_FORTIFY], [
	AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
#if defined _FORTIFY_SOURCE || !defined __OPTIMIZE__
#error
#endif
	]])], [HARDENING_FLAGS="$HARDENING_FLAGS -D_FORTIFY_SOURCE=2"])
])
