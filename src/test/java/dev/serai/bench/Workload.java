package dev.serai.bench;

import java.util.concurrent.Callable;

/**
 * One row of the benchmark.
 *
 * @param target the least ratio of Serai's steady rate to the peer's, or 0 for a row that only informs
 * @param peer what Serai is held against
 * @param ceiling stands in for the peer if it is slower; or null
 */
record Workload(String name, String description, double target, Run peer, Run ceiling, Run serai) {
    /** Something to time, with what it is. */
    record Run(String label, Callable<Result> work) {}
}
