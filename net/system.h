#ifndef KW_NET_SYSTEM_H
#define KW_NET_SYSTEM_H

#include "base/config.h"

static inline const kw_system *kw_system_of(const kw_config *config) {
    return config->system ? config->system : kw_system_default();
}

#endif
