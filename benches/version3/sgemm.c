// Multiplies matrices of floats, in tiles of four rows by eight columns.
#include <stdio.h>
#include <wasm_simd128.h>

enum { N = 256, ROUNDS = 400 };
static float a[N][N], b[N][N], c[N][N];

static void tile(int row, int column) {
    v128_t sums[4][2] = {0};
    for (int k = 0; k < N; k++) {
        v128_t left = wasm_v128_load(&b[k][column]), right = wasm_v128_load(&b[k][column + 4]);
        for (int i = 0; i < 4; i++) {
            v128_t factor = wasm_v128_load32_splat(&a[row + i][k]);
            sums[i][0] = wasm_f32x4_add(sums[i][0], wasm_f32x4_mul(factor, left));
            sums[i][1] = wasm_f32x4_add(sums[i][1], wasm_f32x4_mul(factor, right));
        }
    }
    for (int i = 0; i < 4; i++) {
        wasm_v128_store(&c[row + i][column], sums[i][0]);
        wasm_v128_store(&c[row + i][column + 4], sums[i][1]);
    }
}

int main(void) {
    for (int i = 0; i < N * N; i++) {
        a[i / N][i % N] = (float)(i % 17) / 8;
        b[i / N][i % N] = (float)(i % 13) / 4 - 1;
    }
    double total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (int row = 0; row < N; row += 4)
            for (int column = 0; column < N; column += 8) tile(row, column);
        total += c[round % N][round * 7 % N];
        a[round % N][3] += 1;
    }
    printf("%.3f\n", total);
}
