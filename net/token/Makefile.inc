libkwire_la_SOURCES +=
