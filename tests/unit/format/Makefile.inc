tests_unit_run_SOURCES += \
	tests/unit/format/rows.h \
	tests/unit/format/test_console.c \
	tests/unit/format/test_parser.c \
	tests/unit/format/test_splitter.c \
	tests/unit/format/test_timestamp.c
