if HAVE_SASL
tests_unit_run_SOURCES += \
	tests/unit/token/kept.h \
	tests/unit/token/test_issuers.c \
	tests/unit/token/test_keeper.c
endif
