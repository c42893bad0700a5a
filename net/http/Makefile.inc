if HAVE_SASL
libkwire_la_SOURCES += \
	net/http/http.c net/http/http.h \
	net/http/reply.c net/http/reply.h \
	net/http/request.c net/http/request.h \
	net/http/url.c net/http/url.h
endif
