package dev.serai.admin;

import dev.serai.admission.HealthChecker;
import dev.serai.deadletter.RenewalStatus;
import dev.serai.state.LossLog;
import dev.serai.state.SubscriptionFault;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The state of a resource in the running bus. {@code health} is null until a health check of the resource has ended. */
public sealed interface ResourceStatus {
    record RunningSubscription(SubscriptionReport report) implements ResourceStatus {}

    record InactiveSubscription(String reason) implements ResourceStatus {}

    /**
     * The state of an Engine.
     *
     * @param unavailable why the engine cannot be asked, or null. The lists are empty then, although there may be faults
     */
    record Engine(@Nullable String unavailable, List<LossLog.Loss> losses, List<String> replicationWarnings)
            implements ResourceStatus {}

    record DeadLetterQueue(RenewalStatus renewal) implements ResourceStatus {}

    record Gateway(HealthChecker.@Nullable Status health) implements ResourceStatus {}

    /**
     * The state of a Broker, which sums up the subscriptions that the Broker selects.
     *
     * @param slowest the subscription with the largest lag, or null if the Broker selects none
     * @param fault the fault of the first subscription that has one
     */
    record Broker(
            HealthChecker.@Nullable Status health,
            @Nullable SubscriptionReport slowest,
            @Nullable SubscriptionFault fault)
            implements ResourceStatus {}
}
