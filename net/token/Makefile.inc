if HAVE_SASL
libkwire_la_SOURCES += \
	net/token/assertion.c \
	net/token/attempt.c net/token/attempt.h \
	net/token/callback.c \
	net/token/errand.c net/token/errand.h \
	net/token/jaas.c net/token/jaas.h \
	net/token/keeper.c net/token/keeper.h \
	net/token/oauth.c net/token/oauth.h \
	net/token/oidc.c \
	net/token/refusal.c \
	net/token/unsecured.c
endif
