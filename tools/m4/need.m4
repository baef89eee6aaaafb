# SHARDNFS_NEED(PREFIX, PKG-CONFIG-MODULES, DEBIAN-PACKAGE)
# Finds a library, or stops with the name of the package that holds it.
AC_DEFUN([SHARDNFS_NEED],
	[PKG_CHECK_MODULES([$1], [$2], [],
		[AC_MSG_ERROR([$2 is missing: on Debian, install $3])])])
