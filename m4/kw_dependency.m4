# KW_OPTIONAL(name, pkg-config module, purpose, [if found])
# On when found, off with --without-NAME, required with --with-NAME.
# Sets NAME_CFLAGS, NAME_LIBS and the Automake conditional HAVE_NAME.
AC_DEFUN([KW_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $3])], [], [with_$1=check])
  kw_have_$1=no
  AS_IF([test "$with_$1" != no], [PKG_CHECK_MODULES(m4_toupper([$1]), [$2], [kw_have_$1=yes], [:])])
  AS_IF([test "$with_$1" = yes && test "$kw_have_$1" = no],
        [AC_MSG_ERROR([--with-$1 was given, but pkg-config does not find $2])])
  AS_IF([test "$kw_have_$1" = yes], [$4])
  AM_CONDITIONAL([HAVE_]m4_toupper([$1]), [test "$kw_have_$1" = yes])
])

# KW_DEPENDENCY(name, pkg-config module, purpose, [libraries that its .pc file forgets for a static link])
# An optional dependency of libkwire itself. Also defines KW_HAVE_NAME in configured.h.
AC_DEFUN([KW_DEPENDENCY], [
  KW_OPTIONAL([$1], [$2], [$3], [
    AC_DEFINE([KW_HAVE_]m4_toupper([$1]), [1], [Define to build $3.])
    kw_features="$kw_features $1"
    DEPENDENCY_CFLAGS="$DEPENDENCY_CFLAGS $[]m4_toupper([$1])_CFLAGS"
    DEPENDENCY_LIBS="$DEPENDENCY_LIBS $[]m4_toupper([$1])_LIBS"
    STATIC_LIBS="$STATIC_LIBS `$PKG_CONFIG --static --libs '$2'` $4"
  ])
  AC_SUBST([DEPENDENCY_CFLAGS])
  AC_SUBST([DEPENDENCY_LIBS])
  AC_SUBST([STATIC_LIBS])
])
