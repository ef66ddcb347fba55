package dev.serai.admin;

import dev.serai.config.compile.StartPosition;
import dev.serai.config.compile.Subscription;
import dev.serai.config.store.RequestRejectedException;
import dev.serai.engine.UnusableEngineException;
import dev.serai.json.SafeText;
import dev.serai.state.PositionChange;
import dev.serai.state.PositionCommands;
import dev.serai.state.SubscriptionFault;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Carries out a user's command on a subscription in every engine, and so on every instance. Blocks. */
public record SubscriptionCommands(AdminContext bus, Subscription subscription) {
    /** Within this time after a skip, another skip may have been meant for the same event. */
    private static final Duration REPEATED_SKIP_WINDOW = Duration.ofSeconds(5);

    /** Deletes the position of a subscription whose resource was deleted, and returns the dropped backlog by engine. */
    public static Map<String, PositionChange> deletePosition(AdminContext bus, String key) {
        return bus.catalog().declaredSubscriptions().contains(key)
                ? Map.of()
                : inEachEngine(bus, commands -> commands.delete(key));
    }

    public void pause() {
        bus.readyEngines().forEach(engine -> engine.reconciler().pause(subscription));
    }

    public void resume() {
        bus.readyEngines().forEach(engine -> engine.reconciler().resume(subscription));
    }

    /**
     * Skips the event at which the subscription has halted, and returns its fault.
     *
     * @param event the id or origin of the event that the user means, or null
     */
    public SubscriptionFault skipEvent(@Nullable String event) {
        Map<PositionCommands, SubscriptionFault> halts = new LinkedHashMap<>();
        Instant lastSkip = Instant.EPOCH;
        for (AdminContext.OpenEngine engine : bus.readyEngines()) {
            PositionCommands.HaltState state = engine.reconciler().commands().haltState(subscription);
            Optional.ofNullable(state.fault())
                    .ifPresent(fault -> halts.put(engine.reconciler().commands(), fault));
            lastSkip = state.lastSkip().isAfter(lastSkip) ? state.lastSkip() : lastSkip;
        }
        if (halts.isEmpty()) {
            throw conflict("has not halted, so there is no event to skip. To skip a backlog, use skip --to");
        }
        String haltedAt = halts.values().iterator().next().origin();
        if (event == null && bus.clock().instant().isBefore(lastSkip.plus(REPEATED_SKIP_WINDOW))) {
            throw conflict("has just skipped an event, and has since halted at " + haltedAt
                    + ". To skip that event too, name it with --event");
        }
        Map.Entry<PositionCommands, SubscriptionFault> halt = halts.entrySet().stream()
                .filter(entry -> event == null || entry.getValue().isAbout(event))
                .findFirst()
                .orElseThrow(() -> conflict("has halted at " + haltedAt + ", which is not the event "
                        + SafeText.quote(String.valueOf(event))));
        if (!halt.getKey().skipEvent(subscription, halt.getValue())) {
            throw conflict("is no longer halted at " + halt.getValue().origin() + ", because of another command");
        }
        return halt.getValue();
    }

    /** Moves the subscription forward, and returns the skipped records by engine. */
    public Map<String, PositionChange> skipTo(StartPosition to, boolean dryRun) {
        return inEachEngine(bus, commands -> commands.skipTo(subscription, to, dryRun));
    }

    /** Moves the subscription back, and returns the records that it gets again by engine. With {@code until}, it gets only those before that point again. */
    public Map<String, PositionChange> rewind(StartPosition to, @Nullable StartPosition until, boolean dryRun) {
        if (to.equals(StartPosition.NEW_EVENTS)) {
            throw new RequestRejectedException(
                    RequestRejectedException.Kind.INVALID,
                    "a rewind never moves forward. To drop the backlog, use skip --to end");
        }
        try {
            bus.readyEngines().forEach(engine -> engine.reconciler().check(subscription, to));
        } catch (UnusableEngineException e) {
            throw new RequestRejectedException(RequestRejectedException.Kind.INVALID, String.valueOf(e.getMessage()));
        }
        return inEachEngine(bus, commands -> commands.rewind(subscription, to, until, dryRun));
    }

    private static Map<String, PositionChange> inEachEngine(
            AdminContext bus, Function<PositionCommands, PositionChange> command) {
        Map<String, PositionChange> changes = new LinkedHashMap<>();
        bus.readyEngines()
                .forEach(engine -> changes.put(
                        engine.engine().name(),
                        command.apply(engine.reconciler().commands())));
        return changes;
    }

    /** {@code predicate} completes a sentence whose subject is the subscription. */
    private RequestRejectedException conflict(String predicate) {
        return new RequestRejectedException(
                RequestRejectedException.Kind.CONFLICT, "the subscription " + subscription.name() + " " + predicate);
    }
}
