package dev.serai.state;

import dev.serai.concurrent.TaskFailures;
import dev.serai.engine.Log;
import dev.serai.engine.LostRecords;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Saves the losses that an engine's writer has noticed, and logs when the engine is replicated too little. For one thread; blocks. */
public final class DurabilityMonitor implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(DurabilityMonitor.class);
    private static final Duration REPLICATION_CHECK_INTERVAL = Duration.ofMinutes(1);

    private final LossLog losses;
    private final Clock clock;
    private final List<LostRecords> unsaved = new ArrayList<>();
    private List<String> warnings = List.of();
    private Instant replicationCheckedAt = Instant.MIN;

    public DurabilityMonitor(String engine, Log log, Clock clock) {
        this.losses = new LossLog(engine, log);
        this.clock = clock;
    }

    @Override
    public void run() {
        try {
            unsaved.addAll(losses.log().takeLosses());
            losses.add(unsaved, clock.instant());
            unsaved.clear();
            checkReplication();
        } catch (RuntimeException e) {
            if (TaskFailures.isDefect(e)) {
                throw e;
            }
            LOG.debug("Engine {} cannot be checked for losses now", losses.engine(), e);
        }
    }

    private void checkReplication() {
        if (clock.instant().isAfter(replicationCheckedAt.plus(REPLICATION_CHECK_INTERVAL))) {
            List<String> current = losses.log().replicationWarnings();
            current.stream()
                    .filter(warning -> !warnings.contains(warning))
                    .forEach(warning -> LOG.warn("Engine {}: {}", losses.engine(), warning));
            warnings = current;
            replicationCheckedAt = clock.instant();
        }
    }
}
