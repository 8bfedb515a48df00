/* Branches, 64-bit integers and scattered memory: three sorts that must agree, and a hash table. */
#include "common.h"

enum { COUNT = 100000, TABLE_BITS = 18, TABLE_SIZE = 1 << TABLE_BITS };
static uint64_t input[COUNT], merged[COUNT], heaped[COUNT], radixed[COUNT], spare[COUNT];
static struct entry { uint64_t key; uint32_t count; } table[TABLE_SIZE];

static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 29) * 0xd1342543de82ef95u;
    return x ^ x >> 32;
}

static int ascending(const uint64_t *a, const uint64_t *b) { return *a <= *b; }
/* Volatile, so that the merge sort pays for an indirect call as a library's sort does. */
static int (*volatile in_order)(const uint64_t *, const uint64_t *) = ascending;

static void merge_sort(uint64_t *items, size_t n) {
    if (n < 2) return;
    size_t half = n / 2, left = 0, right = half, out = 0;
    merge_sort(items, half);
    merge_sort(items + half, n - half);
    for (size_t i = 0; i < half; i++) spare[i] = items[i];
    while (left < half)
        items[out++] = right == n || in_order(&spare[left], &items[right]) ? spare[left++] : items[right++];
}

static void sift_down(uint64_t *heap, size_t at, size_t n, uint64_t item) {
    for (size_t child; (child = 2 * at + 1) < n; at = child) {
        if (child + 1 < n && heap[child + 1] > heap[child]) child++;
        if (heap[child] <= item) break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

static void heap_sort(uint64_t *items, size_t n) {
    for (size_t i = n / 2; i--;) sift_down(items, i, n, items[i]);
    while (--n) {
        uint64_t last = items[n];
        items[n] = items[0];
        sift_down(items, 0, n, last);
    }
}

static void radix_pass(const uint64_t *from, uint64_t *to, int shift) {
    uint32_t starts[257] = {0};
    for (size_t i = 0; i < COUNT; i++) starts[(from[i] >> shift & 255) + 1]++;
    for (int digit = 0; digit < 256; digit++) starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < COUNT; i++) to[starts[from[i] >> shift & 255]++] = from[i];
}

static struct entry *find(uint64_t key) {
    uint32_t at = mix(key) >> (64 - TABLE_BITS);
    while (table[at].count && table[at].key != key) at = (at + 1) % TABLE_SIZE;
    table[at].key = key;
    return &table[at];
}

int main(int argc, char **argv) {
    int scale = scale_arg(argc, argv, 12);
    uint32_t hash = HASH_INIT;
    for (int round = 0; round < scale; round++) {
        for (int i = 0; i < COUNT; i++) merged[i] = heaped[i] = radixed[i] = input[i] = mix(rng() % 150001);
        merge_sort(merged, COUNT);
        heap_sort(heaped, COUNT);
        for (int shift = 0; shift < 64; shift += 16) {
            radix_pass(radixed, spare, shift);
            radix_pass(spare, radixed, shift + 8);
        }
        for (int i = 0; i < COUNT; i++) CHECK(merged[i] == heaped[i] && merged[i] == radixed[i]);

        for (int i = 0; i < TABLE_SIZE; i++) table[i].count = 0;
        for (int i = 0; i < COUNT; i++) find(input[i])->count++;
        for (int i = 0; i < COUNT; i++) hash = hash * 31 + find(merged[i])->count;
    }
    printf("sorting scale=%d checksum=%08x\n", scale, hash);
    return 0;
}
