package dev.serai.delivery;

import dev.serai.catalog.Follower;
import dev.serai.engine.Position;
import dev.serai.engine.State;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a key in order when it moves to another partition: a follower is <em>barred</em> from a partition until it has
 * settled all its ancestors. It goes by the saved checkpoints, because another instance may own those.
 */
final class Lineage {
    private static final Logger LOG = LoggerFactory.getLogger(Lineage.class);

    private final String engine;
    private final List<? extends Follower> followers;
    private final Set<String> reported = new HashSet<>();

    Lineage(String engine, List<? extends Follower> followers) {
        this.engine = engine;
        this.followers = followers;
    }

    /**
     * Which of the candidates are barred, by their index among the followers.
     *
     * @param existing the partitions that the engine still has
     */
    BitSet barred(
            BitSet candidates,
            Set<String> ancestors,
            Set<String> existing,
            List<Enrolment> windows,
            Map<String, State.Entry> checkpoints) {
        BitSet barred = new BitSet();
        for (String ancestor : ancestors) {
            Map<Long, Position> saved = Checkpoint.positions(ancestor, checkpoints);
            candidates.stream().forEach(index -> {
                Enrolment window = windows.get(index);
                Position at =
                        saved.getOrDefault(window.serial(), window.positions().get(ancestor));
                if (Position.SEALED.equals(at)) {
                    return;
                }
                if (existing.contains(ancestor)) {
                    barred.set(index);
                } else if (at != null && reported.add(index + ancestor)) {
                    LOG.error(Claims.deleted(
                            followers.get(index).toString(), engine + ":" + ancestor + ":" + at, "its end"));
                }
            });
        }
        return barred;
    }
}
