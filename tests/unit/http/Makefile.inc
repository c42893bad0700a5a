if HAVE_SASL
tests_unit_run_SOURCES += \
	tests/unit/http/test_http.c \
	tests/unit/http/test_http_reply.c \
	tests/unit/http/web.c tests/unit/http/web.h
endif
