libkwire_la_SOURCES += \
    src/sink/console.c \
    src/sink/outbox.c src/sink/outbox.h \
    src/sink/json.c \
    src/sink/manifest.c src/sink/manifest.h \
    src/sink/named.c \
    src/sink/options.h \
    src/sink/rows.c src/sink/rows.h \
    src/sink/sink.c
