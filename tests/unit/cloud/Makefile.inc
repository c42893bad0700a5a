if HAVE_SASL
if HAVE_OPENSSL
tests_unit_run_SOURCES += tests/unit/cloud/test_cloud.c
endif
endif
