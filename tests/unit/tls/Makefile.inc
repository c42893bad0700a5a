if HAVE_OPENSSL
tests_unit_run_SOURCES += \
	tests/unit/tls/material.h \
	tests/unit/tls/test_crypto.c \
	tests/unit/tls/test_store.c \
	tests/unit/tls/test_stream.c
endif
