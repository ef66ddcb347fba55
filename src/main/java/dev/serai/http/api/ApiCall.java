package dev.serai.http.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.admission.Caller;
import dev.serai.config.model.ClientSpec;
import dev.serai.config.model.TimeParser;
import dev.serai.event.MediaTypes;
import dev.serai.http.Authenticator;
import dev.serai.http.Problem;
import dev.serai.http.QueryParameters;
import dev.serai.json.InvalidJsonException;
import dev.serai.json.JsonTrees;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One request to the API and its response, as an operation sees them on its worker thread. */
final class ApiCall {
    private static final Duration WRITE_TIMEOUT = Duration.ofSeconds(30);

    private final String namespace;

    private final HttpServerRequest request;
    private final Authenticator.Grant grant;
    private final Map<String, String> pathParameters;
    private final byte[] body;
    private final AtomicBoolean disconnected = new AtomicBoolean();
    private boolean streaming;

    ApiCall(
            HttpServerRequest request,
            String namespace,
            Authenticator.Grant grant,
            Map<String, String> pathParameters,
            byte[] body) {
        this.request = request;
        this.namespace = namespace;
        this.grant = grant;

        this.pathParameters = pathParameters;
        this.body = body;
        request.response().closeHandler(closed -> disconnected.set(true));
    }

    String namespace() {
        return namespace;
    }

    boolean isAdmin() {
        return grant.client().may(ClientSpec.Role.ADMIN);
    }

    /** Returns the key that identifies the Client among those that share a concurrency limit. */
    String callerKey() {
        Caller caller = grant.client().caller();
        return caller.namespace() + "/" + caller.name();
    }

    /** Returns the decoded value of a parameter that the operation's path declares. */
    String pathParameter(String name) {
        return requireNonNull(pathParameters.get(name));
    }

    /** Returns a query parameter, or null if it is missing or empty. */
    @Nullable
    String query(String name) {
        String value = QueryParameters.value(request, name);
        return value == null || value.isEmpty() ? null : value;
    }

    /** Returns a boolean query parameter, which is false if it is missing. */
    boolean flag(String name) {
        String value = requireNonNullElse(query(name), "false");
        if (!value.matches("(?i)true|false")) {
            throw new IllegalArgumentException(name + " must be true or false");
        }
        return Boolean.parseBoolean(value);
    }

    /** Returns a query parameter that must be a whole number from 1 to {@code max}. */
    int positiveInt(String name, int defaultValue, int max) {
        String value = requireNonNullElse(query(name), String.valueOf(defaultValue));
        if (!value.matches("[1-9]\\d{0,8}") || Integer.parseInt(value) > max) {
            throw new IllegalArgumentException(name + " must be a whole number from 1 to " + max);
        }
        return Integer.parseInt(value);
    }

    /** Returns a query parameter that is a time as people type it, in the zone of the parameter {@code zone}, or null if it is missing. */
    @Nullable
    Instant time(String name, Instant now) {
        String text = query(name);
        return text == null ? null : TimeParser.of(now, query("zone")).parse(name, text);
    }

    JsonNode body() {
        try {
            return JsonTrees.parse(body);
        } catch (InvalidJsonException e) {
            throw new IllegalArgumentException("the body must be JSON: " + e.getMessage(), e);
        }
    }

    /** Returns whether the operation should stop, because the caller has disconnected or lost its access, or the bus is stopping. */
    boolean isCancelled() {
        return disconnected.get() || Thread.currentThread().isInterrupted() || grant.isRevoked();
    }

    /** Returns a test that does what {@link #isRevoked} does, for work that outlives the request and must not keep it in memory. */
    BooleanSupplier revocationCheck() {
        return grant::isRevoked;
    }

    /** Returns whether the caller has lost the access that the request began with. */
    boolean isRevoked() {
        return grant.isRevoked();
    }

    void reply(int status, JsonNode json) {
        reply(status, MediaTypes.JSON, json + "\n");
    }

    /** Sends the response, unless it answers a GET whose caller has lost its access meanwhile. A completed change is still reported. */
    void reply(int status, String mediaType, String text) {
        if (request.method().equals(HttpMethod.GET) && grant.isRevoked()) {
            return;
        }
        request.response()
                .setStatusCode(status)
                .putHeader(HttpHeaders.CONTENT_TYPE, mediaType)
                .end(text);
    }

    /** Sends one line of a JSON Lines response; see {@link #sendText}. */
    void sendLine(JsonNode line) {
        sendText(OperationSpec.JSON_LINES, line + "\n");
    }

    /** Sends the next part of a response, and waits until it is written. A client that reads too slowly is disconnected. */
    void sendText(String mediaType, String text) {
        if (grant.isRevoked()) {
            return;
        }
        if (!streaming) {
            streaming = true;
            request.response().setChunked(true).putHeader(HttpHeaders.CONTENT_TYPE, mediaType);
        }
        try {
            if (!isCancelled()) {
                request.response()
                        .write(text)
                        .toCompletionStage()
                        .toCompletableFuture()
                        .orTimeout(WRITE_TIMEOUT.toSeconds(), TimeUnit.SECONDS)
                        .join();
            }
        } catch (CompletionException e) {
            disconnected.set(true);
            request.connection().close();
        }
    }

    /** Ends the response. If lines have been sent, a problem becomes the last line. A revocation replaces any other problem. */
    void end(@Nullable Problem failure) {
        if (request.response().ended()) {
            return;
        }
        Problem revocation = grant.revocation();
        Problem problem = revocation != null ? revocation : failure;
        if (problem == null) {
            request.response().end();
        } else if (streaming) {
            request.response()
                    .end(new JsonObject().put("problem", problem.toJson()).encode() + "\n");
        } else {
            problem.send(request.response());
        }
    }
}
