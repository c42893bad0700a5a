include tests/sim/Makefile.inc

tests_unit_run_SOURCES += \
	tests/unit/client/test_cluster.c \
	tests/unit/client/test_denial.c \
	tests/unit/client/test_producer.c \
	tests/unit/client/test_reader.c \
	tests/unit/client/test_together.c \
	tests/unit/client/test_truncation.c
