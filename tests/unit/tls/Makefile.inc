tests_unit_run_SOURCES +=
