/** workloads/drivers/fib.c in Java, with the same output. */
final class Fib {
    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    public static void main(String[] args) {
        int scale = Integer.parseInt(args[0]);
        int sum = 0;
        for (int i = 0; i < scale; i++) sum = sum * 31 + fib(30);
        System.out.printf("fib scale=%d checksum=%08x\n", scale, sum);
    }
}
