package dev.serai.http;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.admission.Caller;
import dev.serai.event.MediaTypes;
import dev.serai.resource.ClientSpec;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The paths that the bus serves. One for each event loop. */
final class Endpoints implements Handler<HttpServerRequest> {
    private static final String PUBLISH = "/api/events/pub";
    private static final String DISPATCH = "/api/events/dispatch";

    private final Served bus;
    private final Gateway gateway;
    private final Access access;
    private final LoopbackGuard guard;
    private @Nullable Metrics metrics;

    Endpoints(Served bus, Address address, Gateway gateway) {
        this.bus = bus;
        this.gateway = gateway;
        this.access = new Access(bus.catalog().clients(), bus.name());
        this.guard = new LoopbackGuard(address.isLoopback());
    }

    @Override
    public void handle(HttpServerRequest request) {
        String refusal = guard.refusal(request.getHeader(HttpHeaders.HOST), request.getHeader(HttpHeaders.ORIGIN));
        if (refusal != null) {
            refuse(request, new Problem(403, refusal));
            return;
        }
        String path = requireNonNullElse(request.path(), "");
        switch (path) {
            case PUBLISH, PUBLISH + "/" -> publish(request, false);
            case DISPATCH, DISPATCH + "/" -> publish(request, true);
            case "/healthz" -> probe(request, Optional.empty());
            case "/readyz" -> probe(request, bus.whyNotReady().get());
            case "/metrics" ->
                read(
                        request,
                        caller -> reply(request, Metrics.MEDIA_TYPE, metrics().scrape()));
            default -> resource(request, path);
        }
    }

    private void publish(HttpServerRequest request, boolean dispatch) {
        if (request.method().equals(HttpMethod.OPTIONS)) {
            handshake(request);
            return;
        }
        if (!request.method().equals(HttpMethod.POST)) {
            wrongMethod(request, "OPTIONS, POST");
            return;
        }
        Caller caller = access.caller(request, ClientSpec.Role.PUBLISH, problem -> refuse(request, problem));
        if (caller != null && dispatch) {
            gateway.dispatch(request, caller);
        } else if (caller != null) {
            gateway.publish(request, caller);
        }
    }

    private void resource(HttpServerRequest request, String path) {
        if (!path.startsWith(Resources.PATH)) {
            Upload.answerEarly(request, new Problem(404, "there is no such path; events are posted to " + PUBLISH));
            return;
        }
        read(request, caller -> {
            JsonNode found = new Resources(bus)
                    .find(path.replaceFirst("(?<!v1)/$", ""), caller.namespace(), Queries.value(request, "search"));
            if (found == null) {
                Upload.answerEarly(
                        request,
                        new Problem(404, "there is no such resource among the gateways, eventtypes and schemas"));
            } else {
                reply(request, MediaTypes.JSON, found + "\n");
            }
        });
    }

    private void read(HttpServerRequest request, Consumer<Caller> answer) {
        if (isRead(request)) {
            Optional.ofNullable(access.caller(
                            request, ClientSpec.Role.READ, problem -> Upload.answerEarly(request, problem)))
                    .ifPresent(answer);
        }
    }

    private Metrics metrics() {
        if (metrics == null) {
            metrics = new Metrics(bus);
        }
        return metrics;
    }

    private void refuse(HttpServerRequest request, Problem problem) {
        bus.refusals().count(problem.reason());
        Upload.answerEarly(request, problem);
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
        if (isRead(request)) {
            trouble.ifPresentOrElse(
                    why -> new Problem(503, why).send(request.response()),
                    () -> reply(request, MediaTypes.JSON, "{\"status\":\"UP\"}\n"));
        }
    }

    /** Answers any other request itself. */
    private static boolean isRead(HttpServerRequest request) {
        boolean read =
                request.method().equals(HttpMethod.GET) || request.method().equals(HttpMethod.HEAD);
        if (!read) {
            wrongMethod(request, "GET, HEAD");
        }
        return read;
    }

    private static void reply(HttpServerRequest request, String mediaType, String body) {
        request.response().putHeader(HttpHeaders.CONTENT_TYPE, mediaType).end(body);
    }

    private static void wrongMethod(HttpServerRequest request, String allowed) {
        request.response().putHeader(HttpHeaders.ALLOW, allowed);
        Upload.answerEarly(request, new Problem(405, "this path takes " + allowed));
    }
}
