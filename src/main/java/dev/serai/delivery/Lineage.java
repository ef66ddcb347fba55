package dev.serai.delivery;

import dev.serai.engine.Position;
import dev.serai.engine.State;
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
    private final Set<String> reported = new HashSet<>();

    Lineage(String engine) {
        this.engine = engine;
    }

    /**
     * Which of the candidates are barred, by their serials.
     *
     * @param existing the partitions that the engine still has
     */
    Set<Long> barred(
            List<Roster.Member> candidates,
            Set<String> ancestors,
            Set<String> existing,
            Map<String, State.Entry> checkpoints) {
        Set<Long> barred = new HashSet<>();
        for (String ancestor : ancestors) {
            Map<Long, Position> saved = Checkpoint.positions(ancestor, checkpoints);
            for (Roster.Member member : candidates) {
                Position at = saved.getOrDefault(
                        member.serial(), member.enrolment().positions().get(ancestor));
                if (Position.SEALED.equals(at)) {
                    continue;
                }
                if (existing.contains(ancestor)) {
                    barred.add(member.serial());
                } else if (at != null && reported.add(member.serial() + " " + ancestor)) {
                    LOG.error("{}: {}", member.name(), Claims.deleted(engine + ":" + ancestor + ":" + at, "its end"));
                }
            }
        }
        return barred;
    }
}
