/* f32 and byte loops over a grid: a damped wave on a nine-point stencil, then edge detection. */
#include "common.h"

enum { SIDE = 256, STEPS = 200, STEPS_PER_FRAME = 10 };
static float grids[2][SIDE][SIDE];
static unsigned char image[SIDE][SIDE];
static uint32_t histogram[256];

/* Overwrites the previous state with the next one. */
static void step(float now[SIDE][SIDE], float previous[SIDE][SIDE]) {
    for (int y = 1; y < SIDE - 1; y++)
        for (int x = 1; x < SIDE - 1; x++) {
            float sides = now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1];
            float corners = now[y - 1][x - 1] + now[y - 1][x + 1] + now[y + 1][x - 1] + now[y + 1][x + 1];
            float curvature = 0.5f * sides + 0.25f * corners - 3.0f * now[y][x];
            previous[y][x] = 0.999f * (2.0f * now[y][x] - previous[y][x] + 0.3f * curvature);
        }
}

static void render(float grid[SIDE][SIDE]) {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            float level = 128.0f + 64.0f * grid[y][x];
            image[y][x] = level < 0 ? 0 : level > 255 ? 255 : (int)level;
        }
}

static void count_edges(void) {
    for (int y = 1; y < SIDE - 1; y++) {
        const unsigned char *up = image[y - 1], *row = image[y], *down = image[y + 1];
        for (int x = 1; x < SIDE - 1; x++) {
            int across = up[x + 1] + 2 * row[x + 1] + down[x + 1] - up[x - 1] - 2 * row[x - 1] - down[x - 1];
            int along = down[x - 1] + 2 * down[x] + down[x + 1] - up[x - 1] - 2 * up[x] - up[x + 1];
            histogram[(abs(across) + abs(along)) / 8]++;
        }
    }
}

int main(int argc, char **argv) {
    int scale = scale_arg(argc, argv, 12);
    for (int round = 0; round < scale; round++) {
        /* Noise everywhere keeps the values away from subnormal numbers, which are slow. */
        for (int y = 1; y < SIDE - 1; y++)
            for (int x = 1; x < SIDE - 1; x++) grids[0][y][x] = grids[1][y][x] = rng() % 1024 / 256.0f - 2.0f;
        for (int i = 0; i < STEPS; i++) {
            step(grids[i % 2], grids[1 - i % 2]);
            if (i % STEPS_PER_FRAME == 0) {
                render(grids[i % 2]);
                count_edges();
            }
        }
    }
    uint32_t hash = hash_bytes(hash_bytes(HASH_INIT, histogram, sizeof histogram), grids, sizeof grids);
    printf("stencil scale=%d checksum=%08x\n", scale, hash);
    return 0;
}
