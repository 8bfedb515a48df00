/* libsecp256k1: make keys, sign with ECDSA and verify, on wide multiplications and SHA-256. */
#include "common.h"
#include "secp256k1.h"
#include "secp256k1_preallocated.h"

/* The crate gives every name a prefix of its own. */
#define EC(name) rustsecp256k1_v0_14_##name

static void fill(unsigned char bytes[32]) {
    for (int i = 0; i < 32; i++) bytes[i] = rng() >> 8;
}

int main(int argc, char **argv) {
    int scale = scale_arg(argc, argv, 24);
    void *memory = malloc(EC(context_preallocated_size)(SECP256K1_CONTEXT_NONE));
    CHECK(memory);
    EC(context) *context = EC(context_preallocated_create)(memory, SECP256K1_CONTEXT_NONE);
    uint32_t hash = HASH_INIT;
    for (int round = 0; round < scale * 64; round++) {
        unsigned char secret[32], message[32], compact[64];
        EC(pubkey) key;
        EC(ecdsa_signature) signature;
        fill(secret);
        fill(message);
        CHECK(EC(ec_pubkey_create)(context, &key, secret));
        CHECK(EC(ecdsa_sign)(context, &signature, message, secret, NULL, NULL));
        int forged = round % 4 == 3;
        message[0] ^= forged;
        CHECK(EC(ecdsa_verify)(context, &signature, message, &key) == !forged);
        EC(ecdsa_signature_serialize_compact)(context, compact, &signature);
        hash = hash_bytes(hash, compact, sizeof compact);
    }
    printf("secp256k1 scale=%d checksum=%08x\n", scale, hash);
    return 0;
}
