AC_PREREQ([2.69])
AC_INIT([Gleaner], [0.1.0], [], [gleaner])
AC_CONFIG_SRCDIR([client/daemon/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects no-define serial-tests -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG
AC_ARG_VAR([EMULATOR], [runs cross-compiled programs, so that they can print their man pages])
AM_CONDITIONAL([CAN_RUN_PROGRAMS], [test "$cross_compiling" != yes || test -n "$EMULATOR"])

AC_CHECK_DECL([_WIN32], [windows=yes], [windows=no])
AM_CONDITIONAL([WINDOWS], [test "$windows" = yes])
AS_IF([test "$windows" = yes], [AC_CHECK_TOOL([WINDRES], [windres])])

AC_SEARCH_LIBS([exp2], [m])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([strptime], [strptime])
AC_SEARCH_LIBS([dngettext], [intl], [], [AC_SEARCH_LIBS([libintl_dngettext], [intl])])
AC_CHECK_LIB([csv], [csv_init], [AC_SUBST([CSV_LIBS], [-lcsv])],
             [AC_MSG_ERROR([libcsv is needed (Debian: libcsv-dev)])])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash is needed (Debian: uthash-dev)])])
PKG_CHECK_MODULES([XML], [libxml-2.0 >= 2.9])
PKG_CHECK_MODULES([CRYPTO], [libcrypto >= 3.0])
dnl boinccmd takes only MD5 from it, and loading the shared library would add a third to a query.
dnl It loads libssl only when it calls another host, except on Windows, where all is linked in.
AS_IF([test "$windows" = yes],
      [CRYPTO_LIBS="-lssl $CRYPTO_LIBS" MD5_LIBS=$CRYPTO_LIBS],
      [AC_CHECK_LIB([:libcrypto.a], [MD5_Init],
                    [MD5_LIBS=-l:libcrypto.a], [MD5_LIBS=$CRYPTO_LIBS])])
AC_SUBST([MD5_LIBS])
PKG_CHECK_MODULES([UV], [libuv >= 1.40])
PKG_CHECK_MODULES([CURL], [libcurl >= 7.74])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.20])
PKG_CHECK_MODULES([MHD], [libmicrohttpd >= 0.9.72])
PKG_CHECK_MODULES([ZLIB], [zlib])

PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

dnl The demo and the system tests are left out when what they need is missing.
AC_ARG_ENABLE([demo], [AS_HELP_STRING([--disable-demo], [leave out what needs libboinc])])
PKG_CHECK_EXISTS([libmicrohttpd >= 0.9.74], [], [enable_demo=no])
have_boinc_api=no
AS_IF([test "$enable_demo" != no],
      [AC_CHECK_HEADER([boinc/boinc_api.h],
                       [AC_CHECK_LIB([boinc_api], [boinc_init], [have_boinc_api=yes], [], [-lboinc])],
                       [], [#include "$srcdir/demo/apps/boinc_api.h"])])
AC_SUBST([BOINC_API_LIBS], ["-lboinc_api -lboinc"])
AM_CONDITIONAL([HAVE_BOINC_API], [test "$have_boinc_api" = yes])
AS_IF([test "$have_boinc_api" = no],
      [AC_MSG_NOTICE([the demo is left out: it needs libboinc-app-dev and libmicrohttpd 0.9.74])])
PKG_CHECK_MODULES([OPENCL], [OpenCL], [have_opencl=yes], [have_opencl=no])
AM_CONDITIONAL([HAVE_OPENCL], [test "$have_opencl" = yes])

dnl Libraries' headers are not held to this project's warnings.
DEPS_CFLAGS=$(echo " $XML_CFLAGS $CRYPTO_CFLAGS $UV_CFLAGS $CURL_CFLAGS $SQLITE_CFLAGS $MHD_CFLAGS" |
              sed 's/ -I/ -isystem /g')
AC_SUBST([DEPS_CFLAGS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
