package dev.serai.admin;

import static java.util.Objects.requireNonNullElse;

import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.deadletter.Failure;
import dev.serai.event.AttributeDefaults;
import dev.serai.event.Binding;
import dev.serai.event.Event;
import dev.serai.event.Limits;
import dev.serai.event.MalformedEventException;
import dev.serai.event.Normaliser;
import dev.serai.event.RawRecord;
import dev.serai.json.SafeText;
import dev.serai.search.RecordContent;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored dead letter with its body decoded. A dead letter is <em>foreign</em> if another program has put it in the queue.
 *
 * @param event null if the body cannot be decoded as an event
 * @param claimed whether a repair or purge other than the present scan has claimed the dead letter
 */
public record ParsedDeadLetter(
        String id, DeadLetter deadLetter, @Nullable Event event, boolean claimed) implements RecordContent {
    private static final int MAX_ATTRIBUTE_LENGTH = 300;

    private static final Normaliser DECODER =
            new Normaliser(Limits.MAXIMUM, new AttributeDefaults("/serai/dead-letters", null, null));

    /** Has a default type, and so wraps a body that is not an event as the data of a new event. */
    private static final Normaliser WRAPPER =
            new Normaliser(Limits.MAXIMUM, new AttributeDefaults("/serai/dead-letters", null, "serai.dead-letter"));

    static ParsedDeadLetter of(DeadLetterQueue.Stored stored) {
        return new ParsedDeadLetter(
                stored.id(),
                stored.deadLetter(),
                decodeOrNull(DECODER, stored.id(), stored.deadLetter()),
                stored.claimed());
    }

    /** Returns the event of a dead letter that has not been stored yet, or null if its body is no event. */
    public static @Nullable Event eventOf(DeadLetter deadLetter) {
        return decodeOrNull(DECODER, deadLetter.origin(), deadLetter);
    }

    @Override
    public String origin() {
        return deadLetter.origin();
    }

    /** The dead letter of an event keeps neither the key nor the headers of its record, so the event's own key is used. */
    @Override
    public RawRecord raw() {
        if (event != null) {
            String key = event.key(null);
            return new RawRecord(
                    Binding.HTTP,
                    List.of(),
                    key == null ? null : key.getBytes(StandardCharsets.UTF_8),
                    deadLetter.body());
        }
        return requireNonNullElse(isForeign() ? null : deadLetter.describedRecord(), asRecord(deadLetter));
    }

    public DeadLetterSummary summary() {
        return new DeadLetterSummary(
                id,
                deadLetter.time(),
                deadLetter.subscription(),
                deadLetter.failure(),
                deadLetter.origin(),
                claimed,
                event == null ? null : SafeText.of(event.getId(), MAX_ATTRIBUTE_LENGTH),
                event == null ? null : SafeText.of(event.getType(), MAX_ATTRIBUTE_LENGTH));
    }

    /** Returns the body of a foreign dead letter as a record without headers, and null for a dead letter that Serai has stored. */
    public @Nullable RawRecord foreignRecord() {
        return isForeign() ? asRecord(deadLetter) : null;
    }

    /** Returns the dead letter's namespace. A foreign dead letter has the namespace of its event. */
    String namespace() {
        return isForeign() && event != null ? event.namespace() : deadLetter.namespace();
    }

    /** Returns the event that a repair sends, or null if there is none. A foreign body that is not an event is wrapped in one. */
    @Nullable
    Event repairableEvent() {
        return event != null || !isForeign() ? event : decodeOrNull(WRAPPER, id, deadLetter);
    }

    private boolean isForeign() {
        return deadLetter.failure().reason() == Failure.Reason.UNKNOWN;
    }

    private static RawRecord asRecord(DeadLetter deadLetter) {
        return new RawRecord(Binding.HTTP, List.of(), null, deadLetter.body());
    }

    private static @Nullable Event decodeOrNull(Normaliser normaliser, String id, DeadLetter deadLetter) {
        try {
            return normaliser.normalise(asRecord(deadLetter), () -> id);
        } catch (MalformedEventException e) {
            return null;
        }
    }
}
