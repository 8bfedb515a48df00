/* One large function around a switch: a register machine with 128 opcodes. It runs generated
 * programs that are loops over random instructions, with calls and data-dependent skips. */
#include "common.h"

#define OPERATIONS(X) \
    X(0, a + b) X(1, a - b) X(2, a * (b | 1)) X(3, a / (b | 1)) X(4, a % (b | 1)) X(5, a & b) \
    X(6, a | b) X(7, a ^ b) X(8, a << (b & 31)) X(9, a >> (b & 31)) X(10, (int32_t)a >> (b & 31)) \
    X(11, a << (b & 31) | a >> (-b & 31)) X(12, a < b ? a : b) X(13, (int32_t)a > (int32_t)b ? a : b) \
    X(14, a + (a == b)) X(15, b + ((int32_t)a < (int32_t)b)) X(16, (uint64_t)a * b >> 32) \
    X(17, a + __builtin_popcount(b)) X(18, a ^ __builtin_clz(b | 1)) X(19, a + (int8_t)b) \
    X(20, a - (int16_t)b) X(21, ~a + 4 * b) X(22, a ^ __builtin_bswap32(b)) X(23, a / 10 + b) \
    X(24, (total += (int32_t)b * 0.25, a)) X(25, (uint32_t)((a >> 8) * 0.75) + b) \
    X(26, (memory[a % MEMORY] = b) + 1) X(27, a + ((unsigned char *)memory)[b % sizeof memory]) \
    X(28, (stack[depth++ % STACK] = a) ^ b) X(29, stack[--depth % STACK] + b)

/* Each operation takes its second operand from a register, the instruction, memory or the last result. */
enum { MODES = 4, SKIP_LESS = 30 * MODES, SKIP_ODD, SKIP_ZERO, CALL, RETURN, MIX, LOOP, HALT };
enum { REGISTERS = 16, MEMORY = 1024, STACK = 64, BODY = 96, ROUTINE = 8, PROGRAMS = 40, ITERATIONS = 2500 };

struct instruction { uint8_t opcode, target, left, right; uint32_t constant; };
static struct instruction code[BODY + 3 + ROUTINE + 1];
static uint32_t memory[MEMORY];

#define CASE(opcode, operand, result) \
    case opcode: { uint32_t a = r[i->left], b = operand; r[i->target] = last = result; break; }
#define CASES(n, result) \
    CASE(n * MODES, r[i->right], result) CASE(n * MODES + 1, i->constant, result) \
    CASE(n * MODES + 2, memory[r[i->right] % MEMORY], result) CASE(n * MODES + 3, last, result)

__attribute__((noinline)) static uint32_t run(uint32_t iterations) {
    uint32_t r[REGISTERS], stack[STACK] = {0}, depth = 0, last = 1;
    double total = 0;
    const struct instruction *next = code, *caller = code;
    for (int n = 0; n < REGISTERS; n++) r[n] = rng();
    for (;;) {
        const struct instruction *i = next++;
        switch (i->opcode) {
            OPERATIONS(CASES)
        case SKIP_LESS: if (r[i->left] < r[i->right]) next++; break;
        case SKIP_ODD: if (last & 1) next++; break;
        case SKIP_ZERO: if (!r[i->left]) next++; break;
        case CALL: caller = next; next = code + BODY + 3; break;
        case RETURN: next = caller; break;
        case MIX: r[iterations % REGISTERS] += iterations * 2654435761u; break;
        case LOOP: if (--iterations) next = code; break;
        case HALT: return hash_bytes(hash_bytes(last, r, sizeof r), &total, sizeof total);
        }
    }
}

static struct instruction instruction(int opcode) {
    uint32_t bits = rng();
    return (struct instruction){opcode, bits % REGISTERS, (bits >> 8) % REGISTERS, (bits >> 16) % REGISTERS, rng()};
}

static void generate(void) {
    struct instruction *out = code;
    for (int n = 0; n < BODY; n++) *out++ = instruction(rng() % (CALL + 1));
    /* A skip at the end of the body passes over MIX, never over LOOP. */
    *out++ = instruction(MIX);
    *out++ = instruction(LOOP);
    *out++ = instruction(HALT);
    for (int n = 0; n < ROUTINE; n++) *out++ = instruction(rng() % SKIP_LESS);
    *out = instruction(RETURN);
}

int main(int argc, char **argv) {
    int scale = scale_arg(argc, argv, 10);
    uint32_t hash = HASH_INIT;
    for (int n = 0; n < MEMORY; n++) memory[n] = rng();
    for (int n = 0; n < scale * PROGRAMS; n++) {
        generate();
        hash = hash * 31 + run(ITERATIONS);
    }
    printf("bytecode scale=%d checksum=%08x\n", scale, hash);
    return 0;
}
