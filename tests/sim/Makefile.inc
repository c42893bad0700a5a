tests_unit_run_SOURCES += \
	tests/sim/broker.c \
	tests/sim/fetch.c \
	tests/sim/inside.h \
	tests/sim/log.c \
	tests/sim/login.c \
	tests/sim/network.c \
	tests/sim/produce.c \
	tests/sim/serve.c \
	tests/sim/sim.c tests/sim/sim.h \
	tests/sim/world.c tests/sim/world.h
