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

/** The HTTP subscriber of every subscription, each at the path of its name. It records an event when it accepts it. */
final class Subscriber implements AutoCloseable {
    enum Mood {
        WELL,
        /** Reads a request, and never answers. */
        HANGS,
        /** Answers 503 or 500, or hangs up, at random. */
        FLAPS,
        /** Accepts, with a body that does not end. */
        RAMBLES
    }

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int POISON = 970;

    private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    private final Map<String, Mood> moods = new ConcurrentHashMap<>();
    private final History history;
    private final Random random;
    private final int port;

    Subscriber(History history, Random random) {
        this.history = history;
        this.random = random;
        port = vertx.createHttpServer()
                .exceptionHandler(cut -> {})
                .requestHandler(request -> request.body().onSuccess(body -> answer(request, body.getBytes())))
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
    }

    String url(String subscription) {
        return "http://127.0.0.1:" + port + "/" + subscription;
    }

    void set(String subscription, Mood mood) {
        moods.put(subscription, mood);
    }

    @Override
    public void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    private void answer(HttpServerRequest request, byte[] body) {
        String subscription = request.path().substring(1);
        Mood mood = moods.getOrDefault(subscription, Mood.WELL);
        int dice = mood == Mood.FLAPS ? random.nextInt(100) : 99;
        List<JsonNode> events = events(body);
        if (mood == Mood.HANGS) {
            return;
        }
        if (dice < 30
                || (subscription.equals(Resources.PICKY)
                        && events.get(0).path("id").asInt() % POISON == 0)) {
            request.response().setStatusCode(dice < 25 ? 503 : 500).end();
            return;
        }
        if (!subscription.equals(Resources.EXTRA)) {
            events.forEach(event -> history.arrived(subscription, event, false));
        }
        if (dice < 40) {
            request.connection().close();
        } else if (mood == Mood.RAMBLES) {
            ramble(request.response().setChunked(true));
        } else {
            request.response().setStatusCode(204).end();
        }
    }

    private void ramble(HttpServerResponse response) {
        if (!response.closed()) {
            response.write("and ".repeat(1000)).onSuccess(written -> vertx.setTimer(10, timer -> ramble(response)));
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
