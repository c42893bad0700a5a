/* The header of one entry of a record set: a magic 2 batch, or a magic 0 or 1 message. */
#ifndef KW_PROTO_BATCH_H
#define KW_PROTO_BATCH_H

#include "proto/builder.h"

/* Where the fields are. */
enum {
    KW_ENTRY_OFFSET = 0,
    KW_ENTRY_LENGTH = 8,
    KW_ENTRY_PREFIX = 12, /* The length counts from here. */
    KW_ENTRY_MAGIC = 16,

    KW_BATCH_LEADER_EPOCH = 12,
    KW_BATCH_CRC = 17,
    KW_BATCH_ATTRIBUTES = 21,
    KW_BATCH_LAST_OFFSET_DELTA = 23,
    KW_BATCH_BASE_TIMESTAMP = 27,
    KW_BATCH_MAX_TIMESTAMP = 35,
    KW_BATCH_PRODUCER_ID = 43,
    KW_BATCH_PRODUCER_EPOCH = 51,
    KW_BATCH_BASE_SEQUENCE = 53,
    KW_BATCH_COUNT = 57,

    KW_LEGACY_CRC = 12,
    KW_LEGACY_ATTRIBUTES = 17,
    KW_LEGACY_TIMESTAMP = 18, /* Magic 0 has none, so its key is here. */
    KW_LEGACY_SIZE_MIN = 26,
};

enum {
    KW_ATTRIBUTE_CODEC = 0x07,
    KW_ATTRIBUTE_LOG_APPEND_TIME = 0x08,
    KW_ATTRIBUTE_TRANSACTIONAL = 0x10,
    KW_ATTRIBUTE_CONTROL = 0x20,
};

typedef struct kw_stored_batch {
    kw_bytes bytes; /* The whole entry. */
    uint8_t magic;
    kw_codec codec; /* Perhaps none that exists, until kw_stored_batch_verify() has passed. */
    bool transactional, control;
    int64_t base_offset; /* What the records' own offsets are added to. No record is below it. */
    int64_t last_offset; /* Below INT64_MAX, so there is a position after it. */
    kw_timestamp_type timestamp_type;
    int64_t timestamp; /* The base; under LogAppendTime, that of every record. */
    int64_t producer_id;
    int32_t leader_epoch;
    int32_t count;
} kw_stored_batch;

/* Reads the header at the start of `bytes`. KW_END: the entry is cut off. Or KW_ERR_CORRUPT. */
KW_MUST_USE kw_status kw_stored_batch_parse(kw_bytes bytes, kw_stored_batch *out, kw_error *err);

/* Checks the checksum, and then the fields that it covers. KW_OK or KW_ERR_CORRUPT. */
KW_MUST_USE kw_status kw_stored_batch_verify(const kw_stored_batch *batch, kw_error *err);

#endif
