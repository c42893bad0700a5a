tests_unit_run_SOURCES += \
	tests/unit/sink/disk.c tests/unit/sink/disk.h \
	tests/unit/sink/test_json.c
