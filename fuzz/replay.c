/* The main of a target that has no fuzzer's: runs the files that it is given, or else the target's corpus. */
#include "fuzz/fuzz.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

#ifndef FUZZ_CORPUS
#define FUZZ_CORPUS "fuzz/corpus"
#endif

static bool replay(const char *path) {
    static uint8_t input[1 << 20];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return false;
    }
    size_t size = fread(input, 1, sizeof input, file);
    REQUIRE(feof(file));
    (void)fclose(file);

    (void)fprintf(stderr, "%s: ", path);
    kw_error err;
    kw_status status = fuzz_run((kw_bytes){input, size}, &err);
    (void)fprintf(stderr, "%s %s\n", kw_status_name(status), status < 0 ? err.message : "");
    bool is_good = strncmp(basename(path), "good-", strlen("good-")) == 0;
    bool left_out = status == KW_ERR_UNSUPPORTED && strstr(err.message, "--with");
    if (!is_good || status == KW_OK || left_out) return true;
    (void)fprintf(stderr, "FAILED: that seed must be accepted\n");
    return false;
}

static bool replay_all(char **paths) {
    bool passed = true;
    for (; *paths; paths++) passed &= replay(*paths);
    return passed;
}

int main(int argc, char **argv) {
    if (argc > 1) return !replay_all(argv + 1);
    char pattern[4096];
    glob_t seeds;
    (void)snprintf(pattern, sizeof pattern, "%s/%s/*", FUZZ_CORPUS, basename(argv[0]));
    REQUIRE(glob(pattern, 0, NULL, &seeds) == 0);
    bool passed = replay_all(seeds.gl_pathv);
    globfree(&seeds);
    return !passed;
}
