/* libwebp: encode a picture with and without loss, and decode both. */
#include "common.h"
#include "src/webp/decode.h"
#include "src/webp/encode.h"

enum { WIDTH = 256, HEIGHT = 192, STRIDE = 3 * WIDTH };
static uint8_t picture[HEIGHT][WIDTH][3], decoded[HEIGHT][WIDTH][3];

/* Shaded, grainy discs on a gradient. */
static void paint(void) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) memcpy(picture[y][x], (uint8_t[]){x, y, (x + y) / 2}, 3);
    for (int disc = 0; disc < 24; disc++) {
        int cx = rng() % WIDTH, cy = rng() % HEIGHT, radius = 8 + rng() % 32, grain = 1 + rng() % 12;
        uint32_t colour = rng();
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++) {
                int inside = radius * radius - (x - cx) * (x - cx) - (y - cy) * (y - cy);
                for (int c = 0; c < 3 && inside > 0; c++)
                    picture[y][x][c] = (colour >> 8 * c & 127) + 96 * inside / (radius * radius) + rng() % grain;
            }
    }
}

static void decode(uint8_t *file, size_t len) {
    CHECK(len > 0 && WebPDecodeRGBInto(file, len, &decoded[0][0][0], sizeof decoded, STRIDE));
    WebPFree(file);
}

int main(int argc, char **argv) {
    int scale = scale_arg(argc, argv, 6);
    uint32_t hash = HASH_INIT;
    for (int round = 0; round < scale; round++) {
        uint8_t *file;
        paint();
        for (int quality = 30; quality <= 90; quality += 30) {
            size_t len = WebPEncodeRGB(&picture[0][0][0], WIDTH, HEIGHT, STRIDE, quality, &file);
            decode(file, len);
            hash = hash_bytes(hash, decoded, sizeof decoded);
        }
        size_t len = WebPEncodeLosslessRGB(&picture[0][0][0], WIDTH, HEIGHT, STRIDE, &file);
        decode(file, len);
        CHECK(memcmp(picture, decoded, sizeof picture) == 0);
    }
    printf("webp scale=%d checksum=%08x\n", scale, hash);
    return 0;
}
