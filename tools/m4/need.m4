# SHARDNFS_NEED(PREFIX, PKG-CONFIG-MODULES, DEBIAN-PACKAGE)
# Finds a library, or stops with the name of the package that holds it.
AC_DEFUN([SHARDNFS_NEED],
	[PKG_CHECK_MODULES([$1], [$2], [],
		[AC_MSG_ERROR([$2 is missing: on Debian, install $3])])])

# SHARDNFS_OPTIONAL(FEATURE, CONDITIONAL, PREFIX, PKG-CONFIG-MODULES, DEBIAN-PACKAGES)
# The same for a feature that --without-FEATURE leaves out. It sets the conditional WITH_CONDITIONAL.
AC_DEFUN([SHARDNFS_OPTIONAL],
	[AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out what needs $4])])
	AS_IF([test "$with_$1" != no], [SHARDNFS_NEED([$3], [$4], [$5, or configure --without-$1])])
	AM_CONDITIONAL([WITH_$2], [test "$with_$1" != no])])
