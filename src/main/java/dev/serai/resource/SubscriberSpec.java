package dev.serai.resource;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The receiver of a subscription's events: an HTTP address or any Camel endpoint.
 *
 * @param rateLimit events a second, over all instances
 * @param signingSecret each of them signs, so that a secret can be replaced without a gap
 */
public record SubscriberSpec(
        EndpointUri uri,
        @Default("structured") Mode mode,
        @Default("PT30S") Duration timeout,
        @Nullable @Range(min = 0) Double rateLimit,
        @Default("{}") Map<String, String> headers,
        @Default("[]") List<String> signingSecret,
        @Nullable RetryPolicy retryPolicy) {
    /** The form that events are sent in. */
    public enum Mode {
        STRUCTURED,
        BINARY,
        BATCH,
        NATIVE
    }

    /** One that says no more than this. */
    public static SubscriberSpec of(EndpointUri uri, Mode mode, Duration timeout) {
        return new SubscriberSpec(uri, mode, timeout, null, Map.of(), List.of(), null);
    }

    public SubscriberSpec at(EndpointUri other) {
        return new SubscriberSpec(other, mode, timeout, rateLimit, headers, signingSecret, retryPolicy);
    }

    /** Its other fields may be secrets. */
    @Override
    public String toString() {
        return uri.toString();
    }
}
