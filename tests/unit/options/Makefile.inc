tests_unit_run_SOURCES += \
	tests/unit/options/test_config.c \
	tests/unit/options/test_file.c \
	tests/unit/options/support.h

check_PROGRAMS += tests/unit/options/page
tests_unit_options_page_SOURCES = tests/unit/options/page.c
tests_unit_options_page_LDFLAGS = $(LINK_ARCHIVE)
tests_unit_options_page_LDADD = libkwire.la

.PHONY: options-page
options-page: tests/unit/options/page
	tests/unit/options/page >$(srcdir)/docs/options.md
