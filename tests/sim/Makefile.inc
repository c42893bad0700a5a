tests_unit_run_SOURCES += \
	tests/sim/broker.c \
	tests/sim/coordinator.c tests/sim/coordinators.h \
	tests/sim/disk.c tests/sim/disk.h \
	tests/sim/fetch.c \
	tests/sim/group.c \
	tests/sim/inside.h \
	tests/sim/log.c \
	tests/sim/login.c \
	tests/sim/network.c \
	tests/sim/produce.c \
	tests/sim/serve.c \
	tests/sim/sim.c tests/sim/sim.h \
	tests/sim/stable.c \
	tests/sim/transaction.c \
	tests/sim/world.c tests/sim/world.h
