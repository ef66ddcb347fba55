package dev.serai.http;

import dev.serai.camel.PublishRoute;
import dev.serai.event.Excerpt;
import dev.serai.event.Limits;
import io.vertx.core.AbstractVerticle;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Verticle;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpServerOptions;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** The bus's own HTTP server, on loopback. No thread waits for a request to be stored. */
public final class Listener implements AutoCloseable {
    private final Vertx vertx;
    private final Intake intake;
    private volatile int port;

    /**
     * Binds before it returns.
     *
     * @param port 0 takes any free one
     * @param mostBytes bounds the requests in flight
     */
    public Listener(
            String host,
            int port,
            Limits limits,
            long mostBytes,
            PublishRoute route,
            Supplier<Optional<String>> whyNotReady) {
        checkHost(host);
        int loops = Math.max(1, Math.min(8, Runtime.getRuntime().availableProcessors() / 2));
        intake = new Intake(mostBytes);
        vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(loops + 1)
                .setPreferNativeTransport(true)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
        HttpServerOptions options = new HttpServerOptions()
                .setHost(host)
                // To Vert.x, servers with the same negative port share one free port.
                .setPort(port == 0 ? -1 : port)
                .setHttp2ClearTextEnabled(false)
                .setPerFrameWebSocketCompressionSupported(false)
                .setPerMessageWebSocketCompressionSupported(false)
                .setMaxHeaderSize(64 << 10)
                .setIdleTimeout(120);
        Supplier<Verticle> server = () -> new AbstractVerticle() {
            @Override
            public void start(Promise<Void> started) {
                vertx.createHttpServer(options)
                        .requestHandler(new Endpoints(new Gateway(route, limits, intake, context), whyNotReady))
                        .exceptionHandler(brokenConnection -> {})
                        .listen()
                        .onSuccess(bound -> Listener.this.port = bound.actualPort())
                        .<Void>mapEmpty()
                        .onComplete(started);
            }
        };
        try {
            await(vertx.deployVerticle(server, new DeploymentOptions().setInstances(loops)));
        } catch (CompletionException e) {
            await(vertx.close());
            throw new IllegalStateException(
                    "cannot listen on " + host + ":" + port + " (" + Excerpt.of(e)
                            + "); choose another port with --port or serai.http.port",
                    e);
        }
    }

    /** The listener asks for no token, so it serves this machine alone. */
    static void checkHost(String host) {
        if (!LoopbackGuard.isLoopback(host)) {
            throw new IllegalArgumentException(
                    "Serai does not authenticate publishers, so it listens only on loopback and not on "
                            + Excerpt.quote(host) + "; use 127.0.0.1, ::1 or localhost");
        }
    }

    public int port() {
        return port;
    }

    /** Answers the requests under way first. */
    @Override
    public void close() {
        try {
            intake.drain(Duration.ofSeconds(5));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        await(vertx.close());
    }

    private static void await(Future<?> future) {
        future.toCompletionStage().toCompletableFuture().join();
    }
}
