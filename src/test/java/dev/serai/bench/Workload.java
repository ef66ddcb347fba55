package dev.serai.bench;

/**
 * One row of the benchmark.
 *
 * @param target the least ratio of Serai's steady rate to stock Camel's, or 0 for a row that only informs
 */
record Workload(String name, String description, double target, Run stock, Run serai) {
    @FunctionalInterface
    interface Run {
        Result run() throws Exception;
    }
}
