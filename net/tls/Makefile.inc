libkwire_la_SOURCES += net/tls/crypto.h net/tls/tls.h

if HAVE_OPENSSL
libkwire_la_SOURCES += \
	net/tls/crypto.c \
	net/tls/key.c net/tls/key.h \
	net/tls/pem.c net/tls/pem.h
else
libkwire_la_SOURCES += net/tls/absent.c
endif
