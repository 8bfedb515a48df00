// Classifies the bytes of a text by their nibbles, and counts its words and punctuation.
#include <stdint.h>
#include <stdio.h>
#include <wasm_simd128.h>

enum { BYTES = 1 << 18, ROUNDS = 12000 };
static uint8_t text[BYTES];

static uint32_t scan(void) {
    // Bit 0 is a space, bit 1 a line's end, bit 2 a comma or a full stop.
    const v128_t by_low = wasm_u8x16_const(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 4, 0, 4, 0);
    const v128_t by_high = wasm_u8x16_const(2, 0, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    uint32_t words = 0, marks = 0, after_gap = 1;
    for (int i = 0; i < BYTES; i += 16) {
        v128_t bytes = wasm_v128_load(text + i);
        v128_t low = wasm_i8x16_swizzle(by_low, wasm_v128_and(bytes, wasm_i8x16_const_splat(15)));
        v128_t class = wasm_v128_and(low, wasm_i8x16_swizzle(by_high, wasm_u8x16_shr(bytes, 4)));
        uint32_t gaps = wasm_i8x16_bitmask(wasm_i8x16_gt(class, wasm_i8x16_const_splat(0)));
        words += __builtin_popcount((gaps << 1 | after_gap) & ~gaps & 0xffff);
        after_gap = gaps >> 15;
        marks += __builtin_popcount(wasm_i8x16_bitmask(wasm_i8x16_eq(class, wasm_i8x16_const_splat(4))));
    }
    return words * 31 + marks;
}

int main(void) {
    uint32_t state = 1, hash = 0;
    for (int i = 0; i < BYTES; i++) {
        state = state * 1664525 + 1013904223;
        text[i] = "etaoinshrdlucmfwypvbgkqjx    ,.\n"[state >> 27];
    }
    for (int round = 0; round < ROUNDS; round++) {
        hash = hash * 33 + scan();
        text[hash % BYTES] = ' ';
    }
    printf("%u\n", hash);
}
