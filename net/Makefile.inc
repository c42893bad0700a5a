libkwire_la_SOURCES += \
	net/dns.c net/dns.h \
	net/file.c net/file.h \
	net/loop.c net/loop.h \
	net/net.c net/net.h \
	net/stream.h \
	net/system.c net/system.h \
	net/tcp.c

if HAVE_CARES
libkwire_la_SOURCES += net/dns_cares.c
else
libkwire_la_SOURCES += net/dns_libc.c
endif
