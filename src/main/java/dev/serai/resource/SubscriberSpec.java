package dev.serai.resource;

import java.time.Duration;
import java.util.Map;

/** The receiver of a subscription's events: an HTTP address or any Camel endpoint. */
public record SubscriberSpec(
        EndpointUri uri,
        @Default("structured") Mode mode,
        @Default("PT30S") Duration timeout,
        @Default("{}") Map<String, String> headers,
        @Default("{circuitBreaker: {}}") RetryPolicy retryPolicy) {

    /** The form that an event is sent in. */
    public enum Mode {
        STRUCTURED,
        BINARY,
        NATIVE
    }

    public SubscriberSpec at(EndpointUri other) {
        return new SubscriberSpec(other, mode, timeout, headers, retryPolicy);
    }

    /** Header values may be secrets. */
    @Override
    public String toString() {
        return uri.toString();
    }
}
