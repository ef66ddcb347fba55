package dev.serai.http;

import dev.serai.json.SafeText;
import io.vertx.core.AbstractVerticle;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Verticle;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import java.net.BindException;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The bus's own HTTP server. It owns the event loops, TLS and the connection limits, and passes requests to an {@link HttpService}. */
public final class HttpListener implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HttpListener.class);

    private static final int MAX_EVENT_LOOPS = 8;
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(5);

    private final Vertx vertx;
    private final HttpService service;
    private volatile int port;

    /** Binds the port before it returns. */
    public HttpListener(ListenerAddress address, ListenerContext bus, HttpService service) {
        this.service = service;
        address.check(bus.admin().catalog().clients());
        if (!address.isLoopback() && address.tls() == null) {
            LOG.warn(
                    "Serai listens on {} without TLS, so tokens and events travel in the clear unless a proxy encrypts them",
                    address.host());
        }
        int loops = Math.max(1, Math.min(MAX_EVENT_LOOPS, Runtime.getRuntime().availableProcessors() / 2));

        ConnectionLimiter connectionLimiter = new ConnectionLimiter(address, bus.counters());
        bus.metrics().watch(connectionLimiter.usage());
        vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(loops + 1)
                .setPreferNativeTransport(true)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
        HttpServerOptions options = new HttpServerOptions()
                .setHost(address.host())
                // To Vert.x, servers with the same negative port share one free port.
                .setPort(address.port() == 0 ? -1 : address.port())
                .setHttp2ClearTextEnabled(false)
                .setPerFrameWebSocketCompressionSupported(false)
                .setPerMessageWebSocketCompressionSupported(false)
                .setMaxHeaderSize(64 << 10)
                // The cursor of a search has a position for every partition.
                .setMaxInitialLineLength(32 << 10)
                .setIdleTimeout(120);
        if (address.tls() != null) {
            options.setSsl(true)
                    .setKeyCertOptions(new PemKeyCertOptions()
                            .setCertPath(address.tls().certificate().toString())
                            .setKeyPath(address.tls().key().toString()));
        }
        Supplier<Verticle> server = () -> new AbstractVerticle() {
            @Override
            public void start(Promise<Void> started) {
                vertx.createHttpServer(options)
                        .requestHandler(new OriginFilter(address, bus, service.handler(context)))
                        .connectionHandler(connectionLimiter::install)
                        .exceptionHandler(brokenConnection -> {})
                        .listen()
                        .onSuccess(bound -> HttpListener.this.port = bound.actualPort())
                        .<Void>mapEmpty()
                        .onComplete(started);
            }
        };
        try {
            await(vertx.deployVerticle(server, new DeploymentOptions().setInstances(loops)));
        } catch (CompletionException e) {
            await(vertx.close());
            throw new IllegalStateException(
                    "cannot listen on " + address.host() + ":" + address.port() + " (" + SafeText.of(e) + "); "
                            + (e.getCause() instanceof BindException || address.tls() == null
                                    ? "choose another port with --port or serai.http.port"
                                    : "check the port, and that serai.http.tls names a PEM certificate and its unencrypted key"),
                    e);
        }
    }

    public int port() {
        return port;
    }

    /** Waits a few seconds for the publishes in flight to be answered, and then closes all connections. */
    @Override
    public void close() {
        try {
            service.drain(DRAIN_TIMEOUT);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        await(vertx.close());
        service.close();
    }

    private static void await(Future<?> future) {
        future.toCompletionStage().toCompletableFuture().join();
    }
}
