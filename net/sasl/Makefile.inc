libkwire_la_SOURCES += net/sasl/login.h net/sasl/session.h

if HAVE_SASL
libkwire_la_SOURCES += \
	net/sasl/classes.c net/sasl/classes.h \
	net/sasl/gssapi.c \
	net/sasl/login.c \
	net/sasl/mechanism.h \
	net/sasl/msk_iam.c \
	net/sasl/oauthbearer.c \
	net/sasl/password.c net/sasl/password.h \
	net/sasl/plain.c \
	net/sasl/scram.c \
	net/sasl/session.c \
	net/sasl/unused.c net/sasl/unused.h
else
libkwire_la_SOURCES += net/sasl/absent.c
endif

if HAVE_GSASL
libkwire_la_SOURCES += net/sasl/gssapi_ticket.c net/sasl/gssapi_ticket.h
endif
