package dev.serai.http;

import static java.util.Objects.requireNonNullElse;

import dev.serai.event.MediaTypes;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.util.Optional;
import java.util.function.Supplier;

/** The paths that the bus serves. One for each event loop. */
final class Endpoints implements Handler<HttpServerRequest> {
    private static final String PUBLISH = "/api/events/pub";

    private final Gateway gateway;
    private final Supplier<Optional<String>> whyNotReady;
    private final LoopbackGuard guard = new LoopbackGuard();

    Endpoints(Gateway gateway, Supplier<Optional<String>> whyNotReady) {
        this.gateway = gateway;
        this.whyNotReady = whyNotReady;
    }

    @Override
    public void handle(HttpServerRequest request) {
        String refusal = guard.refusal(request.getHeader(HttpHeaders.HOST), request.getHeader(HttpHeaders.ORIGIN));
        if (refusal != null) {
            Gateway.refuse(request, new Problem(403, refusal));
            return;
        }
        switch (requireNonNullElse(request.path(), "")) {
            case PUBLISH, PUBLISH + "/" -> publish(request);
            case "/healthz" -> probe(request, Optional.empty());
            case "/readyz" -> probe(request, whyNotReady.get());
            default ->
                Gateway.refuse(request, new Problem(404, "there is no such path; events are posted to " + PUBLISH));
        }
    }

    private void publish(HttpServerRequest request) {
        if (request.method().equals(HttpMethod.POST)) {
            gateway.accept(request);
        } else if (request.method().equals(HttpMethod.OPTIONS)) {
            handshake(request);
        } else {
            wrongMethod(request, "OPTIONS, POST");
        }
    }

    /** The CloudEvents webhook handshake, in which consent is a header and not the status. */
    private static void handshake(HttpServerRequest request) {
        String sender = request.getHeader("webhook-request-origin");
        if (sender != null) {
            request.response().putHeader("webhook-allowed-origin", sender).putHeader("webhook-allowed-rate", "*");
        }
        request.response().putHeader(HttpHeaders.ALLOW, "OPTIONS, POST").end();
    }

    private static void probe(HttpServerRequest request, Optional<String> trouble) {
        if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
            wrongMethod(request, "GET, HEAD");
        } else if (trouble.isPresent()) {
            new Problem(503, trouble.get()).send(request.response());
        } else {
            request.response()
                    .putHeader(HttpHeaders.CONTENT_TYPE, MediaTypes.JSON)
                    .end("{\"status\":\"UP\"}\n");
        }
    }

    private static void wrongMethod(HttpServerRequest request, String allowed) {
        request.response().putHeader(HttpHeaders.ALLOW, allowed);
        Gateway.refuse(request, new Problem(405, "this path takes " + allowed));
    }
}
