// Lays one RGBA image over another, and then turns the result's channels round.
#include <stdint.h>
#include <stdio.h>
#include <wasm_simd128.h>

enum { BYTES = 1 << 18, ROUNDS = 8000 };
static uint8_t top[BYTES], bottom[BYTES];

// The sum of two products, divided by 255.
static v128_t mix(v128_t first, v128_t second) {
    v128_t sum = wasm_i16x8_add(wasm_i16x8_add(first, second), wasm_i16x8_const_splat(128));
    return wasm_u16x8_shr(wasm_i16x8_add(sum, wasm_u16x8_shr(sum, 8)), 8);
}

static void blend(void) {
    for (int i = 0; i < BYTES; i += 16) {
        v128_t over = wasm_v128_load(top + i), under = wasm_v128_load(bottom + i);
        v128_t alpha = wasm_i8x16_shuffle(over, over, 3, 3, 3, 3, 7, 7, 7, 7, 11, 11, 11, 11, 15, 15, 15, 15);
        v128_t rest = wasm_v128_not(alpha);
        v128_t low = mix(wasm_u16x8_extmul_low_u8x16(over, alpha), wasm_u16x8_extmul_low_u8x16(under, rest));
        v128_t high = mix(wasm_u16x8_extmul_high_u8x16(over, alpha), wasm_u16x8_extmul_high_u8x16(under, rest));
        v128_t mixed = wasm_u8x16_add_sat(wasm_u8x16_narrow_i16x8(low, high), wasm_i8x16_const_splat(1));
        wasm_v128_store(bottom + i, wasm_i8x16_shuffle(mixed, mixed, 1, 2, 0, 3, 5, 6, 4, 7, 9, 10, 8, 11, 13, 14, 12, 15));
    }
}

int main(void) {
    uint32_t state = 1, hash = 0;
    for (int i = 0; i < BYTES; i++) {
        state = state * 1664525 + 1013904223;
        top[i] = state >> 24;
        bottom[i] = state >> 16;
    }
    for (int round = 0; round < ROUNDS; round++) blend();
    for (int i = 0; i < BYTES; i++) hash = hash * 31 + bottom[i];
    printf("%u\n", hash);
}
