/* The checksums of stored records. */
#ifndef KW_PROTO_CRC_H
#define KW_PROTO_CRC_H

#include "base/util.h"

/* CRC-32C, for magic 2: by instruction where this CPU has one, otherwise kw_crc32c_portable(). */
uint32_t kw_crc32c(kw_bytes bytes);
uint32_t kw_crc32c_portable(kw_bytes bytes);

/* IEEE CRC-32, for magic 0 and 1. */
uint32_t kw_crc32(kw_bytes bytes);

#endif
