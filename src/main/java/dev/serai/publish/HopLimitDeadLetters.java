package dev.serai.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.admission.Admission;
import dev.serai.admission.AdmissionException;
import dev.serai.admission.Caller;
import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.Failure;
import dev.serai.event.Event;
import dev.serai.event.HopCount;
import dev.serai.event.StructuredFormat;
import dev.serai.json.SafeText;
import dev.serai.tracing.LogContext;
import java.time.Clock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Dead-letters the events that are refused for exceeding the hop limit. Each gets one dead letter, even if its sender retries. Thread-safe. */
public final class HopLimitDeadLetters {
    private static final Logger LOG = LoggerFactory.getLogger(HopLimitDeadLetters.class);
    private static final int MAX_REMEMBERED = 10_000;

    private final Function<DeadLetter, CompletableFuture<Void>> route;
    private final Clock clock;
    private final Map<UUID, CompletableFuture<Void>> recent = new LinkedHashMap<>();

    public HopLimitDeadLetters(Function<DeadLetter, CompletableFuture<Void>> route, Clock clock) {
        this.route = route;
        this.clock = clock;
    }

    /** Returns a future that fails with the refusal once the dead letters are stored. A batch is refused whole, so each of its events gets one. */
    public <T> CompletableFuture<T> refuse(List<Event> events, Caller caller, AdmissionException refusal) {
        return CompletableFuture.allOf(events.stream()
                        .map(event -> store(Admission.stampNamespace(event, caller), caller))
                        .toArray(CompletableFuture<?>[]::new))
                .handle((stored, failure) -> {
                    throw failure == null
                            ? refusal
                            : new AdmissionException(
                                    AdmissionException.Kind.UNAVAILABLE,
                                    "the event is past the hop limit, and its dead letter cannot be stored");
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
                    new Failure(Failure.Reason.HOP_LIMIT, HopCount.LIMIT_EXCEEDED, 0, null, null),
                    "publish:" + caller.name(),
                    clock.instant(),
                    body));
            stored.thenRun(() -> LogContext.run(
                    event,
                    () -> LOG.warn(
                            "Dead-lettered the event {} of type {} (hop-limit): {}",
                            SafeText.quote(event.getId()),
                            SafeText.quote(event.getType()),
                            HopCount.LIMIT_EXCEEDED)));
            recent.put(identity, stored);
            if (recent.size() > MAX_REMEMBERED) {
                recent.remove(recent.keySet().iterator().next());
            }
        }
        return stored;
    }
}
