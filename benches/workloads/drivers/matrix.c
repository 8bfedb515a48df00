/* f64 linear algebra: a matrix product, then LU factorisation with pivoting and a solve. */
#include "common.h"
#include <math.h>

enum { N = 200, REPEATS = 4 };
static double a[N][N], b[N][N], product[N][N], x[N];

static void multiply(void) {
    memset(product, 0, sizeof product);
    for (int i = 0; i < N; i++)
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++) product[i][j] += a[i][k] * b[k][j];
}

static void swap(double *p, double *q) { double t = *p; *p = *q; *q = t; }

/* Solves m * y = x in place, destroying m. */
static void solve(double m[N][N]) {
    for (int k = 0; k < N; k++) {
        int pivot = k;
        for (int i = k + 1; i < N; i++)
            if (fabs(m[i][k]) > fabs(m[pivot][k])) pivot = i;
        for (int j = k; j < N; j++) swap(&m[k][j], &m[pivot][j]);
        swap(&x[k], &x[pivot]);
        CHECK(m[k][k] != 0);
        for (int i = k + 1; i < N; i++) {
            double factor = m[i][k] / m[k][k];
            for (int j = k + 1; j < N; j++) m[i][j] -= factor * m[k][j];
            x[i] -= factor * x[k];
        }
    }
    for (int i = N - 1; i >= 0; i--) {
        for (int j = i + 1; j < N; j++) x[i] -= m[i][j] * x[j];
        x[i] /= m[i][i];
    }
}

int main(int argc, char **argv) {
    int scale = scale_arg(argc, argv, 15);
    uint32_t hash = HASH_INIT;
    for (int round = 0; round < scale * REPEATS; round++) {
        for (int i = 0; i < N; i++) {
            x[i] = rng() % 100;
            for (int j = 0; j < N; j++) {
                a[i][j] = rng() / 4294967296.0 - 0.5;
                b[i][j] = rng() / 4294967296.0 - 0.5;
            }
        }
        multiply();
        solve(product);
        hash = hash_bytes(hash, x, sizeof x);
    }
    printf("matrix scale=%d checksum=%08x\n", scale, hash);
    return 0;
}
