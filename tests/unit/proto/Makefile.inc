tests_unit_run_SOURCES += \
	tests/unit/proto/test_api.c tests/wire/layout.c \
	tests/unit/proto/test_errors.c \
	tests/unit/proto/test_wire.c
