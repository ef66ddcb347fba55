package dev.serai.resource;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** When a failed delivery is tried again. The first attempt counts towards {@code maxAttempts}. */
public record RetryPolicy(
        @Default("3") @Range(min = 1) int maxAttempts,
        @Nullable @Range(min = 300, max = 599) List<Integer> statusCodes,
        @Default("{}") Backoff backoffDuration,
        @Nullable CircuitBreaker circuitBreaker) {

    /** For a subscriber without one, whose Broker has none. */
    public static final RetryPolicy DEFAULT = Binder.defaults(RetryPolicy.class, "{circuitBreaker: {}}");

    public boolean retries(int status) {
        return statusCodes == null || statusCodes.contains(status);
    }

    public record Backoff(
            @Default("exponential") Type type,
            @Default("PT1S") Duration period,
            @Default("2") @Range(min = 0, max = 100) double exponent,
            @Default("PT1H") Duration maxDelay) {

        public enum Type {
            CONSTANT,
            INCREMENTAL,
            EXPONENTIAL
        }

        /** The wait before retry {@code n}, counted from 1, without jitter. */
        public Duration before(int n) {
            double factor = switch (type) {
                case CONSTANT -> 1;
                case INCREMENTAL -> n;
                case EXPONENTIAL -> Math.pow(n, exponent);
            };
            return Duration.ofNanos((long) Math.min(period.toNanos() * factor, (double) maxDelay.toNanos()));
        }
    }

    public record CircuitBreaker(
            @Default("10") @Range(min = 1) int breakAfter,
            @Default("PT10S") Duration breakDuration,
            @Default("PT24H") Duration maxOutage) {}
}
