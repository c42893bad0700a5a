tests_unit_run_SOURCES += tests/unit/net/test_connection.c tests/unit/net/test_dns.c
