if HAVE_SASL
tests_unit_run_SOURCES += \
	tests/unit/sasl/test_jaas.c \
	tests/unit/sasl/test_renewal.c \
	tests/unit/sasl/test_session.c
endif

if HAVE_GSASL
tests_unit_run_SOURCES += tests/unit/sasl/test_gsasl.c
endif
