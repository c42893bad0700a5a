/* What the stand-alone contenders share. Being programs for measurement, they simply exit on a fault. */
#ifndef KW_BENCH_COMMON_H
#define KW_BENCH_COMMON_H

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PARTITIONS_MAX = 1024, LINE_BUFFER_BYTES = 1 << 18 };

/* What a reader saw, for bench/run to check. */
typedef struct {
    uint64_t records;
    uint64_t value_bytes;
} tally;

typedef struct {
    int fd;
    size_t start, end;
    char buffer[LINE_BUFFER_BYTES];
} line_reader;

static inline _Noreturn void die(const char *message) {
    (void)fprintf(stderr, "%s\n", message);
    exit(1);
}

static inline void tally_print(tally seen) {
    printf("%llu %llu\n", (unsigned long long)seen.records, (unsigned long long)seen.value_bytes);
}

static inline int32_t parse_partitions(const char *text) {
    long count = strtol(text, NULL, 10);
    if (count < 1 || count > PARTITIONS_MAX) die("the number of partitions is out of range");
    return (int32_t)count;
}

static inline void lines_open(line_reader *lines, const char *path) {
    lines->start = lines->end = 0;
    lines->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (lines->fd < 0) die("cannot open the input");
}

/* The next line without its newline, valid until the next call; NULL at the end of the file. */
static inline char *lines_next(line_reader *lines, size_t *size) {
    for (;;) {
        char *line = lines->buffer + lines->start;
        size_t left = lines->end - lines->start;
        char *newline = left ? memchr(line, '\n', left) : NULL;
        if (newline) {
            *size = (size_t)(newline - line);
            lines->start += *size + 1;
            return line;
        }
        memmove(lines->buffer, line, left);
        ssize_t got = read(lines->fd, lines->buffer + left, sizeof lines->buffer - left);
        if (got < 0 || (got == 0 && left > 0))
            die("the input is unreadable, or a line is too long or unfinished");
        if (got == 0) return NULL;
        lines->start = 0;
        lines->end = left + (size_t)got;
    }
}

#endif
