package dev.serai.engine;

import java.util.Collections;

/** Reports that the broker answers, but cannot give the positions of some partitions. */
public final class PartitionsUnavailableException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient KnownPositions positions;

    public PartitionsUnavailableException(KnownPositions positions) {
        super("no leader answers for the partition " + Collections.min(positions.unavailable())
                + (positions.unavailable().size() == 1
                        ? ""
                        : " and " + (positions.unavailable().size() - 1) + " more"));
        this.positions = positions;
    }

    public KnownPositions positions() {
        return positions;
    }
}
