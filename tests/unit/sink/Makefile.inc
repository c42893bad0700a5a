tests_unit_run_SOURCES += \
	tests/unit/sink/test_json.c
