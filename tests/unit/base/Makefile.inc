tests_unit_run_SOURCES += tests/unit/base/test_encoding.c tests/unit/base/test_json.c
