package dev.serai.state;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.engine.Log;
import dev.serai.engine.LostRecords;
import dev.serai.engine.StateFormat;
import dev.serai.engine.StateStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The latest losses of records that a broker had confirmed. They are kept in the engine's state, so that every instance shows them,
 * whatever becomes of the subscriptions and of the instance that noticed. Blocks.
 */
public record LossLog(String engine, Log log) {
    /** One loss. {@code from} is the first position that is known to be lost, as the broker's own tools show it. */
    public record Loss(String partition, String from, Instant time) {}

    public static final Duration RETENTION = Duration.ofDays(7);

    private static final Logger LOG = LoggerFactory.getLogger(LossLog.class);
    private static final String KEY = "losses";
    private static final int MAX_LOSSES = 50;

    /** Logs and saves losses that were noticed at {@code now}. */
    public void add(List<LostRecords> lost, Instant now) {
        List<Loss> added = lost.stream()
                .map(records -> new Loss(records.partition(), log.describe(records.from()), now))
                .toList();
        added.forEach(loss -> LOG.error("Engine {}: {}", engine, describe(loss)));
        for (boolean saved = added.isEmpty(); !saved; ) {
            StateStore.Entry before = log.state().get(KEY);
            ObjectNode json = StateFormat.create();
            ArrayNode losses = json.putArray("losses");
            Stream.concat(
                            added.stream(),
                            parse(before).filter(old -> added.stream().noneMatch(loss -> isRepeat(loss, old))))
                    .limit(MAX_LOSSES)
                    .forEach(loss -> losses.addObject()
                            .put("partition", loss.partition())
                            .put("from", loss.from())
                            .put("time", loss.time().toString()));
            saved = !log.state()
                    .write(Map.of(KEY, new StateStore.Entry(json.toString(), before.version())))
                    .isEmpty();
        }
    }

    /** Returns the losses within the {@link #RETENTION}, starting with the newest. */
    public List<Loss> recent(Instant now) {
        return parse(log.state().get(KEY))
                .filter(loss -> loss.time().isAfter(now.minus(RETENTION)))
                .toList();
    }

    public static String describe(Loss loss) {
        return "the broker has lost records that it had confirmed, in the partition " + loss.partition() + " around "
                + loss.from() + ". Their producers must send them again.";
    }

    /** Several instances, and both the writer and the reader of one, can notice the same loss. */
    private static boolean isRepeat(Loss loss, Loss old) {
        return loss.partition().equals(old.partition())
                && loss.from().equals(old.from())
                && old.time().plusSeconds(60).isAfter(loss.time());
    }

    private static Stream<Loss> parse(StateStore.Entry entry) {
        return entry.version() == 0
                ? Stream.empty()
                : StateFormat.parse(KEY, entry)
                        .path("losses")
                        .valueStream()
                        .map(loss -> new Loss(
                                loss.path("partition").asText(),
                                loss.path("from").asText(),
                                Instant.parse(loss.path("time").asText())));
    }
}
