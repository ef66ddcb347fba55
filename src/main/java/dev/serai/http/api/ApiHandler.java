package dev.serai.http.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.admission.Caller;
import dev.serai.concurrent.Threads;
import dev.serai.config.parse.ResourceFiles;
import dev.serai.config.store.RequestRejectedException;
import dev.serai.event.MalformedEventException;
import dev.serai.http.Authenticator;
import dev.serai.http.BodyReader;
import dev.serai.http.InFlightBytes;
import dev.serai.http.Problem;
import dev.serai.http.QueryParameters;
import dev.serai.json.SafeText;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a routed request to its operation: it checks the caller's role and namespace, reads the body, and runs the operation within the
 * concurrency limits. Each operation gets a worker thread, because operations wait for brokers and the store. Thread-safe.
 */
final class ApiHandler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ApiHandler.class);
    private static final int MAX_CONCURRENT = 64;
    private static final int MAX_BODY_BYTES = 1 << 20;

    private final Authenticator authenticator;
    private final ExecutorService workers = Threads.cachedPool("serai-api");
    private final Map<ApiOperation.Workload, ConcurrencyLimiter> limiters = new EnumMap<>(ApiOperation.Workload.class);

    /**
     * This limit is separate from the gateway's, so that the API stays usable while the bus is flooded with events. The limit is small,
     * because a parsed body takes dozens of times its size in memory.
     */
    private final InFlightBytes inFlightBytes =
            new InFlightBytes(2L * MAX_BODY_BYTES, "too much is being sent to the API at once");

    ApiHandler(Authenticator authenticator) {
        this.authenticator = authenticator;
        for (ApiOperation.Workload workload : ApiOperation.Workload.values()) {
            limiters.put(workload, new ConcurrencyLimiter(MAX_CONCURRENT));
        }
    }

    /** Runs on the request's event loop. */
    void handle(RoutingContext context, ApiOperation operation) {
        HttpServerRequest request = context.request();
        Authenticator.Grant grant = authenticator.grant(
                request, operation.spec().role(), problem -> BodyReader.answerEarly(request, problem));
        if (grant == null) {
            return;
        }
        Caller caller = grant.client().caller();
        String namespace = requireNonNullElse(QueryParameters.value(request, "namespace"), caller.namespace());
        if (!mayUse(caller, namespace)) {
            BodyReader.answerEarly(request, new Problem(403, caller + " is in the namespace " + caller.namespace()));
            return;
        }
        request.response()
                .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
                .putHeader("x-content-type-options", "nosniff");
        BiConsumer<byte[], Runnable> start = (body, releaseBody) -> {
            // The headers are no longer needed, and a tail would hold them for hours.
            request.headers().clear();
            submit(
                    operation,
                    new ApiCall(request, namespace, grant, Map.copyOf(context.pathParams()), body),
                    releaseBody);
        };
        // A request without a body reserves no in-flight bytes, so uploads and tails cannot block each other.
        if (request.method().equals(HttpMethod.GET) || !BodyReader.hasBody(request)) {
            start.accept(new byte[0], () -> {});
        } else {
            BodyReader bodyReader = new BodyReader(request, ApiHandler::checkBodyBytes, inFlightBytes, refusal -> {});
            bodyReader.read(body -> start.accept(body, bodyReader::release));
        }
    }

    @Override
    public void close() {
        workers.shutdownNow();
    }

    /** A Client stays in its own namespace. The local caller of a bus without Clients may choose any namespace. */
    private static boolean mayUse(Caller caller, String namespace) {
        return namespace.equals(caller.namespace())
                || (caller.kind() == Caller.Kind.LOCAL && ResourceFiles.isName(namespace));
    }

    private static void checkBodyBytes(long bytes) {
        if (bytes > MAX_BODY_BYTES) {
            throw MalformedEventException.tooLarge("a request to this path may have " + MAX_BODY_BYTES + " bytes");
        }
    }

    private void submit(ApiOperation operation, ApiCall call, Runnable releaseBody) {
        ConcurrencyLimiter limiter = requireNonNull(limiters.get(operation.workload()));
        if (!limiter.tryAcquire(call.callerKey())) {
            releaseBody.run();
            call.end(new Problem(
                    429,
                    "this caller already has its share of the " + MAX_CONCURRENT + " " + operation.workload().plural
                            + " that the API serves at a time"));
            return;
        }
        workers.execute(() -> {
            Problem problem;
            try {
                problem = call.isRevoked() ? null : run(operation, call);
            } finally {
                limiter.release(call.callerKey());
                releaseBody.run();
            }
            try {
                call.end(problem);
            } catch (RejectedExecutionException listenerClosed) {
                // The bus has stopped meanwhile, and has closed the connection.
            }
        });
    }

    /** Returns the problem to answer with, or null if the operation has succeeded. */
    private static @Nullable Problem run(ApiOperation operation, ApiCall call) {
        try {
            operation.handler().accept(call);
            return null;
        } catch (RequestRejectedException e) {
            int status = switch (e.kind()) {
                case INVALID -> 400;
                case FORBIDDEN -> 403;
                case NOT_FOUND -> 404;
                case CONFLICT -> 409;
                case UNAVAILABLE -> 503;
            };
            return new Problem(status, String.valueOf(e.getMessage()));
        } catch (IllegalArgumentException | MalformedEventException e) {
            return new Problem(400, SafeText.of(String.valueOf(e.getMessage()), 1000));
        } catch (RuntimeException | StackOverflowError e) {
            LOG.warn(
                    "{} {} failed: {}",
                    operation.spec().method(),
                    operation.spec().path(),
                    SafeText.of(e));
            LOG.debug("The cause of the failed request", e);
            return new Problem(
                    503, "an engine, the store or the dead-letter queue did not answer, and the bus's log says why");
        }
    }
}
