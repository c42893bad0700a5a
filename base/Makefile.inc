libkwire_la_SOURCES += \
	base/alloc.c base/alloc.h \
	base/arena.c base/arena.h \
	base/budget.c base/budget.h \
	base/buffer.c base/buffer.h \
	base/error.c base/error.h \
	base/list.h \
	base/log.c base/log.h \
	base/text.c base/text.h \
	base/util.h \
	base/version.c
