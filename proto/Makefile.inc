
libkwire_la_SOURCES += \
	proto/api.c proto/api.h \
	proto/api_versions.c proto/api_versions.h \
	proto/errors.c proto/errors.def proto/errors.h \
	proto/fetch.c proto/fetch.h \
	proto/find_coordinator.c proto/find_coordinator.h \
	proto/init_producer_id.c proto/init_producer_id.h \
	proto/list_offsets.c proto/list_offsets.h \
	proto/metadata.c proto/metadata.h \
	proto/node.c proto/node.h \
	proto/offset_commit.c proto/offset_commit.h \
	proto/offset_fetch.c proto/offset_fetch.h \
	proto/offset_for_leader_epoch.c proto/offset_for_leader_epoch.h \
	proto/produce.c proto/produce.h \
	proto/wire.c proto/wire.h
