AC_PREREQ([2.69])
AC_INIT([shardnfs], [0.1.0])
AC_CONFIG_SRCDIR([server/main.c])
AC_CONFIG_AUX_DIR([tools/build-aux])
AC_CONFIG_MACRO_DIR([tools/m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG
AC_ARG_VAR([TEST_LOG_COMPILER], [an emulator that runs cross-compiled test programs])

SHARDNFS_TIME64

# Each is used if the compiler knows it. A distribution's own CPPFLAGS may fortify more.
SHARDNFS_HARDEN([-fstack-protector-strong])
SHARDNFS_HARDEN([-fstack-clash-protection])
SHARDNFS_HARDEN([-fcf-protection])
SHARDNFS_HARDEN([-mbranch-protection=standard])
AC_SUBST([HARDENING_FLAGS])

AC_ARG_ENABLE([sanitizer],
	[AS_HELP_STRING([--enable-sanitizer=address|thread],
		[build with ASan and UBSan, or with TSan, and without jemalloc])],
	[], [enable_sanitizer=no])
AS_CASE([$enable_sanitizer],
	[address], [SANITIZER_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all"],
	[thread], [SANITIZER_FLAGS="-fsanitize=thread"],
	[no], [SHARDNFS_NEED([JEMALLOC], [jemalloc >= 5.3], [libjemalloc-dev])
		AC_DEFINE([HAVE_JEMALLOC])
		SHARDNFS_FORTIFY],
	[AC_MSG_ERROR([--enable-sanitizer takes address or thread])])
AC_SUBST([SANITIZER_FLAGS])
AM_CONDITIONAL([SANITIZED], [test "$enable_sanitizer" != no])

SHARDNFS_NEED([TIRPC], [libtirpc], [libtirpc-dev])
SHARDNFS_NEED([EVENT], [libevent_core >= 2.1 libevent_extra libevent_pthreads], [libevent-dev])
SHARDNFS_LIBRARY_TIME
SHARDNFS_NEED([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])
AC_CHECK_LIB([xxhash], [XXH3_128bits_withSecret_dispatch],
	[AC_CHECK_HEADER([xxh_x86dispatch.h], [AC_DEFINE([HAVE_XXH_DISPATCH])])], [], [$XXHASH_LIBS])
SHARDNFS_NEED([SODIUM], [libsodium], [libsodium-dev])
SHARDNFS_NEED([LMDB], [lmdb], [liblmdb-dev])
SHARDNFS_NEED([ACL], [libacl], [libacl1-dev])
SHARDNFS_NEED([INIH], [inih], [libinih-dev])
SHARDNFS_NEED([JANSSON], [jansson], [libjansson-dev])
SHARDNFS_NEED([NCURSES], [ncursesw], [libncurses-dev])

SHARDNFS_OPTIONAL([tls], [TLS], [GNUTLS], [gnutls >= 3.7], [libgnutls28-dev])
SHARDNFS_OPTIONAL([kerberos], [KERBEROS], [KERBEROS], [krb5-gssapi krb5 libnfsidmap],
	[libkrb5-dev and libnfsidmap-dev])

# Only "make check" and "make dist" need these.
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
PKG_CHECK_MODULES([LIBNFS], [libnfs], [have_libnfs=yes], [have_libnfs=no])
AM_CONDITIONAL([HAVE_TEST_LIBRARIES], [test "$have_check$have_libnfs" = yesyes])

# Only the simulated disk of tools/measure needs this.
PKG_CHECK_MODULES([FUSE], [fuse3], [have_fuse=yes], [have_fuse=no])
AM_CONDITIONAL([HAVE_FUSE], [test "$have_fuse" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
