libkwire_la_SOURCES += src/sink/console.c src/sink/named.c src/sink/sink.c
