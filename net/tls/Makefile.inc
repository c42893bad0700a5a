libkwire_la_SOURCES += net/tls/crypto.h net/tls/tls.h

if HAVE_OPENSSL
libkwire_la_SOURCES += \
	net/tls/context.c net/tls/context.h \
	net/tls/crypto.c \
	net/tls/explain.c \
	net/tls/identity.c \
	net/tls/jks.c \
	net/tls/key.c net/tls/key.h \
	net/tls/pem.c net/tls/pem.h \
	net/tls/pkcs12.c \
	net/tls/protocol.c \
	net/tls/settings.c \
	net/tls/store.c net/tls/store.h \
	net/tls/stream.c \
	net/tls/trust.c
else
libkwire_la_SOURCES += net/tls/absent.c
endif
