if HAVE_SASL
libkwire_la_SOURCES += \
	net/cloud/aws.c net/cloud/aws.h \
	net/cloud/aws_profile.c \
	net/cloud/aws_sources.c \
	net/cloud/aws_sts.c \
	net/cloud/aws_text.c net/cloud/aws_text.h \
	net/cloud/azure.c \
	net/cloud/cloud.h \
	net/cloud/databricks.c \
	net/cloud/google.c \
	net/cloud/sigv4.c net/cloud/sigv4.h \
	net/cloud/support.c net/cloud/support.h
endif
