#include "proto/murmur2.h"

#include "proto/raw.h"

#define SEED 0x9747b28cU
#define MULTIPLIER 0x5bd1e995U

uint32_t kw_murmur2(kw_bytes bytes) {
    const uint8_t *at = bytes.data;
    size_t left = bytes.size;
    uint32_t hash = SEED ^ (uint32_t)left;
    for (; left >= 4; at += 4, left -= 4) {
        uint32_t word = kw_load_le32(at) * MULTIPLIER;
        hash = hash * MULTIPLIER ^ (word ^ word >> 24) * MULTIPLIER;
    }
    if (left) {
        for (size_t i = 0; i < left; i++) hash ^= (uint32_t)at[i] << 8 * i;
        hash *= MULTIPLIER;
    }
    hash = (hash ^ hash >> 13) * MULTIPLIER;
    return hash ^ hash >> 15;
}

int32_t kw_partition_for_key(kw_bytes key, int32_t partition_count) {
    assert(partition_count > 0);
    return (int32_t)(kw_murmur2(key) & INT32_MAX) % partition_count;
}
