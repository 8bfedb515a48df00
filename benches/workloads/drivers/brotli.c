/* Brotli: compress at qualities 2, 5 and 8 in turn, then decompress. */
#define NAME "brotli"
#define DEFAULT_SCALE 15
#define INPUT_BYTES (1 << 19)
#include "brotli/decode.h"
#include "brotli/encode.h"
#include "codec.h"

static size_t pack(int round, unsigned char *dst, size_t cap, unsigned char *src, size_t len) {
    CHECK(BrotliEncoderCompress((int[]){2, 5, 8}[round % 3], 19, BROTLI_MODE_TEXT, len, src, &cap, dst));
    return cap;
}

static size_t unpack(unsigned char *dst, size_t cap, unsigned char *src, size_t len) {
    CHECK(BrotliDecoderDecompress(len, src, &cap, dst) == BROTLI_DECODER_RESULT_SUCCESS);
    return cap;
}
