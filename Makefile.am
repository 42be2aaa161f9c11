AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DLOCALEDIR='"$(localedir)"' $(DEPS_CFLAGS)
# Nothing reads errno after a function of libm, so the compiler may inline them.
AM_CFLAGS = -std=c11 -pthread -fno-math-errno $(WARNINGS)
ARFLAGS = cr

bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
TESTS =
CLEANFILES =
EXTRA_DIST = README.md CHANGELOG.md LICENSE run docs packaging

include lib/local.am
include client/local.am
include sched_sim/local.am
include demo/local.am
include packaging/local.am
include po/local.am
include tests/local.am
include win_build/local.am

# Only what is installed as a program, without the man pages that are made by running them.
programs: config.h
	$(MAKE) $(AM_MAKEFLAGS) $(bin_PROGRAMS) $(pkglibexec_PROGRAMS)
.PHONY: programs
