package dev.serai.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.admission.Admission;
import dev.serai.admission.Caller;
import dev.serai.admission.Refusal;
import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.Failure;
import dev.serai.event.Event;
import dev.serai.event.Excerpt;
import dev.serai.event.Hops;
import dev.serai.event.StructuredFormat;
import java.time.Clock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Dead-letters the events that are refused for a hop too many, each once even if its sender tries again. Thread-safe. */
public final class LoopLetters {
    private static final Logger LOG = LoggerFactory.getLogger(LoopLetters.class);
    private static final int REMEMBERED = 10_000;

    private final Function<DeadLetter, CompletableFuture<Void>> route;
    private final Clock clock;
    private final Map<UUID, CompletableFuture<Void>> recent = new LinkedHashMap<>();

    public LoopLetters(Function<DeadLetter, CompletableFuture<Void>> route, Clock clock) {
        this.route = route;
        this.clock = clock;
    }

    /** Fails with the refusal once the letters are stored. A batch is refused whole, so each of its events gets one. */
    public <T> CompletableFuture<T> refuse(List<Event> events, Caller caller, Refusal refusal) {
        return CompletableFuture.allOf(events.stream()
                        .map(event -> store(Admission.stamp(event, caller), caller))
                        .toArray(CompletableFuture<?>[]::new))
                .handle((stored, failure) -> {
                    throw failure == null
                            ? refusal
                            : new Refusal(
                                    Refusal.Kind.UNAVAILABLE,
                                    "it is a hop too many, and its dead letter cannot be stored");
                });
    }

    private synchronized CompletableFuture<Void> store(Event event, Caller caller) {
        byte[] body = StructuredFormat.writeExact(event);
        UUID identity = UUID.nameUUIDFromBytes(
                String.join("\n", caller.namespace(), event.source(), event.getType(), event.getId())
                        .getBytes(UTF_8));
        CompletableFuture<Void> stored = recent.get(identity);
        if (stored == null || stored.isCompletedExceptionally()) {
            stored = route.apply(new DeadLetter(
                    caller.namespace(),
                    null,
                    new Failure(Failure.Reason.HOP_LIMIT, Hops.TOO_MANY, 0, null, null),
                    "publish:" + caller.name(),
                    clock.instant(),
                    body));
            stored.thenRun(() -> LOG.warn(
                    "Dead-lettered the event {} of type {} (hop-limit): {}",
                    Excerpt.quote(event.getId()),
                    Excerpt.quote(event.getType()),
                    Hops.TOO_MANY));
            recent.put(identity, stored);
            if (recent.size() > REMEMBERED) {
                recent.remove(recent.keySet().iterator().next());
            }
        }
        return stored;
    }
}
