// Counts the points of the Mandelbrot set on WASI's threads, which take rows from a counter. It needs no C library.
#include <stdatomic.h>

enum { SIZE = 1400, DEPTH = 400, MOST_THREADS = 8 };

__attribute__((import_module("wasi"), import_name("thread-spawn"))) int thread_spawn(void *stack);
__asm__(".globaltype __stack_pointer, i32");

static atomic_int next_row, inside, running;
static _Alignas(16) char stacks[MOST_THREADS][1 << 14];

__attribute__((noinline)) static void work(void) {
    for (int row; (row = next_row++) < SIZE;) {
        int count = 0;
        for (int column = 0; column < SIZE; column++) {
            double x = 0, y = 0, cx = 3.0 * column / SIZE - 2, cy = 3.0 * row / SIZE - 1.5;
            int depth = 0;
            for (; depth < DEPTH && x * x + y * y <= 4; depth++) {
                double next = x * x - y * y + cx;
                y = 2 * x * y + cy;
                x = next;
            }
            count += depth == DEPTH;
        }
        inside += count;
    }
}

__attribute__((export_name("wasi_thread_start"))) void start(int id, void *stack) {
    __asm__ volatile("local.get %0\n global.set __stack_pointer" : : "r"(stack));
    work();
    running--;
    __builtin_wasm_memory_atomic_notify((int *)&running, 1);
}

__attribute__((export_name("count"))) int count(int threads) {
    for (int i = 1; i < threads && i < MOST_THREADS; i++) {
        running++;
        if (thread_spawn(stacks[i] + sizeof stacks[i]) < 0) __builtin_trap();
    }
    work();
    for (int left; (left = running);) __builtin_wasm_memory_atomic_wait32((int *)&running, left, -1);
    return inside;
}
