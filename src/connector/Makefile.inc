libkwire_la_SOURCES += src/connector/writer.c
