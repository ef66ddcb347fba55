package dev.serai.operate;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.deadletter.DeadLetterQueue;
import dev.serai.event.Event;
import dev.serai.event.Excerpt;
import dev.serai.filter.Filter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The dead letters that one caller may see. Each method is one pass over those that exist when it begins. Blocks.
 *
 * @param admin also sees what cannot be decoded
 */
public record Letters(Running bus, String namespace, boolean admin, BooleanSupplier cancelled) {
    /** Null takes any. */
    public record Choice(
            @Nullable String id,
            @Nullable String subscription,
            @Nullable String reason,
            @Nullable String type,
            @Nullable String eventId) {
        boolean takes(Letter each) {
            Event event = each.event();
            return (id == null || id.equals(each.id()))
                    && (subscription == null
                            || subscription.equals(each.letter().subscription()))
                    && (reason == null
                            || reason.equalsIgnoreCase(
                                    each.letter().failure().reason().label()))
                    && (type == null
                            || (event != null
                                    && Filter.patterns(Event.TYPE, List.of(type))
                                            .matches(event)))
                    && (eventId == null || (event != null && eventId.equals(event.getId())));
        }
    }

    /** What a pass does with each letter. */
    interface Visitor {
        /** Says whether to go on. It deletes a letter by handing its id to {@code done}, now or later. */
        boolean visit(Letter letter, Consumer<String> done);

        /** Waits for what is under way. */
        default void finish() {}
    }

    public ObjectNode list(Choice choice, int limit) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        List<ObjectNode> items = new ArrayList<>();
        String incomplete = pass((letter, done) -> !choice.takes(letter)
                || (items.add(letter.toJson(false)) && items.size() <= limit && choice.id() == null));
        items.sort(Comparator.comparing(item -> Instant.parse(item.get("time").asText())));
        json.put("more", items.size() > limit).put("incomplete", incomplete);
        items.stream()
                .findFirst()
                .ifPresent(oldest -> json.put(
                        "oldestSeconds",
                        Duration.between(
                                        Instant.parse(oldest.get("time").asText()),
                                        bus.clock().instant())
                                .toSeconds()));
        json.putArray("items").addAll(items.stream().limit(limit).toList());
        return json;
    }

    /** The first that the queue gives. */
    public List<Letter> take(Choice choice, int limit) {
        List<Letter> taken = new ArrayList<>();
        pass((letter, done) -> taken.size() < limit && (!choice.takes(letter) || taken.add(letter)));
        return taken;
    }

    public Letter show(String id) {
        List<Letter> found = new ArrayList<>();
        String incomplete = pass((letter, done) -> !(letter.id().equals(id) && found.add(letter)));
        return found.stream()
                .findFirst()
                .orElseThrow(() -> new Rejection(
                        Rejection.Kind.NOT_FOUND,
                        "there is no dead letter " + Excerpt.quote(id)
                                + (incomplete == null ? "" : ", but " + incomplete)));
    }

    /** {@code progress} gets the counts so far, about twice a second. */
    public ObjectNode purge(Choice choice, boolean dryRun, Consumer<ObjectNode> progress) {
        Tally tally = new Tally(progress, "scanned", "matched", "deleted");
        return tally.end(pass((letter, done) -> {
            tally.add("scanned");
            if (choice.takes(letter)) {
                tally.add("matched");
                if (!dryRun) {
                    done.accept(letter.id());
                    tally.add("deleted");
                }
            }
            return true;
        }));
    }

    /** Returns why it may have missed some, or null. */
    @Nullable
    String pass(Visitor visitor) {
        try (DeadLetterQueue.Scan scan = bus.deadLetters().scan(bus.clock().instant())) {
            List<String> done = new ArrayList<>();
            boolean going = true;
            try {
                for (List<DeadLetterQueue.Stored> some = scan.next();
                        going && !some.isEmpty();
                        some = going ? scan.next() : some) {
                    for (int i = 0; going && i < some.size(); i++) {
                        Letter letter = Letter.of(some.get(i));
                        boolean seen = letter.namespace().equals(namespace) && (admin || letter.event() != null);
                        going = !cancelled.getAsBoolean() && (!seen || visitor.visit(letter, done::add));
                    }
                    scan.delete(List.copyOf(done));
                    done.clear();
                }
            } finally {
                visitor.finish();
                scan.delete(done);
            }
            return cancelled.getAsBoolean() ? "it was cancelled" : going ? scan.whyIncomplete() : null;
        } catch (DeadLetterQueue.Busy e) {
            throw new Rejection(
                    Rejection.Kind.CONFLICT,
                    "another listing or repair is reading the queue; try again when it has ended");
        }
    }
}
