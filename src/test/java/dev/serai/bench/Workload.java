package dev.serai.bench;

import java.util.List;
import java.util.concurrent.Callable;

/** One row of the benchmark. */
record Workload(String name, String description, Goal goal, Run serai, List<Run> peers) {
    /** Something to time, with what it is. One that several rows share is made once in each round. */
    record Run(String label, Callable<Result> work) {}

    static Workload of(String name, String description, Goal goal, Callable<Result> serai, Run... peers) {
        return new Workload(name, description, goal, new Run("Serai", serai), List.of(peers));
    }

    static Run stock(Callable<Result> work) {
        return new Run("stock Camel", work);
    }
}
