/* libsamplerate: resample a stereo signal up and down, with two lengths of sinc filter. */
#include "common.h"
#include "samplerate.h"

enum { FRAMES = 1 << 15, CHANNELS = 2 };
static float input[FRAMES][CHANNELS], output[2 * FRAMES][CHANNELS];

int main(int argc, char **argv) {
    int scale = scale_arg(argc, argv, 18);
    uint32_t hash = HASH_INIT;
    for (int round = 0; round < scale; round++) {
        /* Noise through a resonator, which needs no libm and so is the same everywhere. */
        for (int c = 0; c < CHANNELS; c++) {
            float position = 0, speed = 0, stiffness = (1 + rng() % 64) / 256.0f;
            for (int i = 0; i < FRAMES; i++) {
                speed = 0.99f * speed - stiffness * position + ((int)(rng() % 201) - 100) / 1e4f;
                input[i][c] = position += speed;
            }
        }
        for (int pass = 0; pass < 2; pass++) {
            SRC_DATA data = {
                .data_in = input[0], .input_frames = FRAMES,
                .data_out = output[0], .output_frames = 2 * FRAMES,
                .src_ratio = (round + pass) % 2 ? 48000.0 / 44100 : 32000.0 / 44100,
            };
            CHECK(src_simple(&data, pass ? SRC_SINC_MEDIUM_QUALITY : SRC_SINC_FASTEST, CHANNELS) == 0);
            hash = hash_bytes(hash, output, data.output_frames_gen * sizeof *output);
        }
    }
    printf("samplerate scale=%d checksum=%08x\n", scale, hash);
    return 0;
}
