package dev.serai.http;

import dev.serai.engine.AppendException;
import dev.serai.event.Excerpt;
import dev.serai.event.MalformedEventException;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.json.JsonObject;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A refusal, as RFC 9457 problem details. */
record Problem(int status, String detail) {
    private static final Logger LOG = LoggerFactory.getLogger(Problem.class);

    static Problem of(Throwable failure) {
        if (failure instanceof MalformedEventException malformed) {
            int status = switch (malformed.kind()) {
                case INVALID -> 400;
                case TOO_LARGE -> 413;
                case UNSUPPORTED_FORMAT -> 415;
            };
            return new Problem(status, String.valueOf(failure.getMessage()));
        }
        if (failure instanceof AppendException append) {
            return switch (append.kind()) {
                case REFUSED -> new Problem(400, String.valueOf(failure.getMessage()));
                case TOO_LARGE -> new Problem(413, String.valueOf(failure.getMessage()));
                case UNAVAILABLE -> new Problem(503, "nothing was stored: " + failure.getMessage());
                case UNKNOWN -> new Problem(503, "it may not be stored, so send it again: " + failure.getMessage());
            };
        }
        LOG.warn("The publish route failed: {}", Excerpt.of(failure));
        return new Problem(503, "nothing was stored: the publish route failed, and the bus's log says why");
    }

    Future<Void> send(HttpServerResponse response) {
        return send(response, new JsonObject());
    }

    Future<Void> send(HttpServerResponse response, JsonObject more) {
        if (status == 429 || status == 503) {
            response.putHeader("retry-after", "1");
        }
        JsonObject body = new JsonObject()
                .put("type", "about:blank")
                .put("title", HttpResponseStatus.valueOf(status).reasonPhrase())
                .put("status", status)
                .put("detail", detail)
                .mergeIn(more);
        return response.setStatusCode(status)
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/problem+json")
                .end(body.encode() + "\n");
    }
}
