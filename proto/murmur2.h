/* The Java client's choice of partition for a key. */
#ifndef KW_PROTO_MURMUR2_H
#define KW_PROTO_MURMUR2_H

#include "base/util.h"

/* 32-bit MurmurHash2 with Kafka's seed. */
uint32_t kw_murmur2(kw_bytes bytes);

/* `partition_count` is positive and includes partitions without a leader. `key` may be empty. */
int32_t kw_partition_for_key(kw_bytes key, int32_t partition_count);

#endif
