package dev.serai.admin;

import dev.serai.admission.HealthChecker;
import dev.serai.deadletter.RenewalStatus;
import dev.serai.health.Health;
import dev.serai.state.LossLog;
import dev.serai.state.SubscriptionFault;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The state of a resource in the running bus. {@code health} is null until a health check of the resource has ended. */
public sealed interface ResourceStatus {
    record RunningSubscription(SubscriptionLag lag, BusCondition condition) implements ResourceStatus {}

    record InactiveSubscription(String reason) implements ResourceStatus {}

    /**
     * The state of an Engine.
     *
     * @param faults null if the engine cannot be asked, although there may be faults
     */
    record Engine(Health health, @Nullable EngineFaults faults) implements ResourceStatus {}

    record EngineFaults(List<LossLog.Loss> losses, List<String> replicationWarnings) {
        /** The result is empty if the engine does not answer. */
        public static CompletableFuture<Optional<EngineFaults>> ask(AdminContext bus, AdminContext.OpenEngine open) {
            return bus.ask(
                    open,
                    () -> new EngineFaults(
                            new LossLog(open.engine().name(), open.log())
                                    .recent(bus.clock().instant()),
                            open.log().replicationWarnings()));
        }
    }

    record Feed(Health health) implements ResourceStatus {}

    /** {@code renewal} is null if the queue's dead letters never expire. */
    record DeadLetterQueue(Health health, @Nullable RenewalStatus renewal) implements ResourceStatus {}

    record Gateway(HealthChecker.@Nullable Status health) implements ResourceStatus {}

    /**
     * The state of a Broker, which sums up the subscriptions that the Broker selects.
     *
     * @param slowest the subscription with the largest or an unknown lag, or null if the Broker selects none
     * @param fault the fault of the first subscription that has one
     */
    record Broker(
            HealthChecker.@Nullable Status health,
            @Nullable SubscriptionLag slowest,
            @Nullable SubscriptionFault fault) implements ResourceStatus {}
}
