#include "configured.h"

#include <kwire/base.h>

const char *kw_version(void) { return PACKAGE_VERSION; }

const char *kw_features(void) { return KW_FEATURES; }
