/* liblzma: compress with a hash-chain preset and a binary-tree preset in turn, then decompress. */
#define NAME "xz"
#define DEFAULT_SCALE 10
#define INPUT_BYTES (1 << 18)
#include "codec.h"
#include "lzma.h"

static size_t pack(int round, unsigned char *dst, size_t cap, unsigned char *src, size_t len) {
    lzma_options_lzma options;
    CHECK(!lzma_lzma_preset(&options, round % 2 ? 6 : 2));
    options.dict_size = INPUT_BYTES;
    lzma_filter filters[] = {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, NULL}};
    size_t n = 0;
    CHECK(lzma_stream_buffer_encode(filters, LZMA_CHECK_CRC64, NULL, src, len, dst, &n, cap) == LZMA_OK);
    return n;
}

static size_t unpack(unsigned char *dst, size_t cap, unsigned char *src, size_t len) {
    uint64_t memory_limit = UINT64_MAX;
    size_t read = 0, n = 0;
    CHECK(lzma_stream_buffer_decode(&memory_limit, 0, NULL, src, &read, len, dst, &n, cap) == LZMA_OK);
    return n;
}
