package dev.serai.chaos;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;

/** The HTTP subscriber of every subscription, with the subscription's name as the path. It records each event that it accepts. */
final class Subscriber implements AutoCloseable {
    enum Behaviour {
        HEALTHY,
        /** Reads the request, and never responds. */
        HANGS,
        /** At random, responds with 503 or 500, closes the connection after accepting the event, or behaves normally. */
        FLAPS,
        /** Accepts the event, and sends a response body that never ends. */
        RESPONDS_ENDLESSLY
    }

    private static final ObjectMapper JSON = new ObjectMapper();
    static final int POISON_ID_MULTIPLE = 970;

    private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    private final Map<String, Behaviour> behaviours = new ConcurrentHashMap<>();
    private final History history;
    private final Random random;
    private final int port;

    Subscriber(History history, Random random) {
        this.history = history;
        this.random = random;
        port = vertx.createHttpServer()
                .exceptionHandler(ignored -> {})
                .requestHandler(request -> request.body().onSuccess(body -> respond(request, body.getBytes())))
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
    }

    String url(String subscription) {
        return "http://127.0.0.1:" + port + "/" + subscription;
    }

    void setBehaviour(String subscription, Behaviour behaviour) {
        behaviours.put(subscription, behaviour);
    }

    @Override
    public void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    private void respond(HttpServerRequest request, byte[] body) {
        String subscription = request.path().substring(1);
        Behaviour behaviour = behaviours.getOrDefault(subscription, Behaviour.HEALTHY);
        int percentile = behaviour == Behaviour.FLAPS ? random.nextInt(100) : 99;
        List<JsonNode> events = events(body);
        if (behaviour == Behaviour.HANGS) {
            return;
        }
        if (percentile < 30
                || (subscription.equals(Resources.FAILING)
                        && events.get(0).path("id").asInt() % POISON_ID_MULTIPLE == 0)) {
            request.response().setStatusCode(percentile < 25 ? 503 : 500).end();
            return;
        }
        if (!subscription.equals(Resources.EXTRA)) {
            events.forEach(event -> history.arrived(subscription, event, false));
        }
        if (percentile < 40) {
            request.connection().close();
        } else if (behaviour == Behaviour.RESPONDS_ENDLESSLY) {
            writeEndlessly(request.response().setChunked(true));
        } else {
            request.response().setStatusCode(204).end();
        }
    }

    private void writeEndlessly(HttpServerResponse response) {
        if (!response.closed()) {
            response.write("and ".repeat(1000))
                    .onSuccess(written -> vertx.setTimer(10, timer -> writeEndlessly(response)));
        }
    }

    private static List<JsonNode> events(byte[] body) {
        try {
            JsonNode json = JSON.readTree(body);
            return json.isArray() ? json.valueStream().toList() : List.of(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
