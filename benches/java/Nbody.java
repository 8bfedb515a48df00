/** workloads/drivers/nbody.c in Java, with the same output. */
final class Nbody {
    static final int BODIES = 8, STEPS = 100000;

    static int rngState = (int) 2463534242L;

    static double unit() {
        rngState ^= rngState << 13;
        rngState ^= rngState >>> 17;
        rngState ^= rngState << 5;
        return Integer.toUnsignedLong(rngState) / 4294967296.0 - 0.5;
    }

    static final class Body {
        double x = 4 * unit(), y = 4 * unit(), z = 4 * unit();
        double vx = unit(), vy = unit(), vz = unit();
        double mass = 1 + unit();
    }

    static void advance(Body[] bodies, double dt) {
        for (int i = 0; i < BODIES; i++) {
            Body a = bodies[i];
            for (int j = i + 1; j < BODIES; j++) {
                Body b = bodies[j];
                double dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
                double d2 = dx * dx + dy * dy + dz * dz + 0.01;
                double k = dt / (d2 * Math.sqrt(d2));
                a.vx -= dx * b.mass * k; a.vy -= dy * b.mass * k; a.vz -= dz * b.mass * k;
                b.vx += dx * a.mass * k; b.vy += dy * a.mass * k; b.vz += dz * a.mass * k;
            }
        }
        for (Body a : bodies) {
            a.x += dt * a.vx; a.y += dt * a.vy; a.z += dt * a.vz;
        }
    }

    /** FNV-1a over the bytes that the C array holds. */
    static int checksum(Body[] bodies) {
        int hash = (int) 2166136261L;
        for (Body a : bodies) {
            for (double field : new double[] {a.x, a.y, a.z, a.vx, a.vy, a.vz, a.mass}) {
                long bits = Double.doubleToRawLongBits(field);
                for (int shift = 0; shift < 64; shift += 8)
                    hash = (hash ^ (int) (bits >>> shift & 0xff)) * 16777619;
            }
        }
        return hash;
    }

    public static void main(String[] args) {
        int scale = Integer.parseInt(args[0]);
        Body[] bodies = new Body[BODIES];
        for (int i = 0; i < BODIES; i++) bodies[i] = new Body();
        for (int step = 0; step < scale * STEPS; step++) advance(bodies, 0.001);
        System.out.printf("nbody scale=%d checksum=%08x\n", scale, checksum(bodies));
    }
}
