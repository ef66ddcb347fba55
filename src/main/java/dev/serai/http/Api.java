package dev.serai.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.admission.Caller;
import dev.serai.admission.Clients;
import dev.serai.concurrent.Threads;
import dev.serai.event.Excerpt;
import dev.serai.event.MalformedEventException;
import dev.serai.operate.Rejection;
import dev.serai.resource.ClientSpec;
import dev.serai.resource.ResourceFiles;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the API's routes, each on a thread of its own since they wait for brokers and the store. Thread-safe. */
final class Api implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Api.class);
    private static final int AT_ONCE = 32;
    private static final int MOST_BODY = 1 << 20;

    private final List<Route> routes;
    private final ExecutorService threads = Threads.elastic("serai-api");
    private final Semaphore room = new Semaphore(AT_ONCE);

    /** Apart from the gateway's, so that a bus which is flooded with events can still be looked at. It is small, since a body takes dozens of times its size as a tree. */
    private final Intake intake = new Intake(2L * MOST_BODY, "too much is being sent to the API at once");

    Api(Served bus) {
        Route document = new Route(
                HttpMethod.GET,
                OpenApi.PATH,
                ClientSpec.Role.READ,
                "This document",
                List.of(),
                call -> call.reply(200, OpenApi.of(routes())));
        routes = Stream.of(
                        new ResourceRoutes(bus).all(),
                        new EventRoutes(bus.running()).all(),
                        new LetterRoutes(bus.running()).all(),
                        new Metrics(bus).all(),
                        List.of(document))
                .flatMap(List::stream)
                .toList();
    }

    private List<Route> routes() {
        return routes;
    }

    void handle(HttpServerRequest request, String path, Access access) {
        List<Route> here =
                routes.stream().filter(route -> route.match(path) != null).toList();
        Route route = here.stream()
                .filter(each -> each.method().equals(request.method()))
                .findFirst()
                .orElse(null);
        if (here.isEmpty()) {
            Upload.answerEarly(request, new Problem(404, "there is no such path; /api/openapi.json lists them"));
        } else if (route == null) {
            Endpoints.wrongMethod(
                    request,
                    here.stream().map(each -> each.method().name()).distinct().collect(Collectors.joining(", ")));
        } else {
            Clients.Client client =
                    access.client(request, route.role(), problem -> Upload.answerEarly(request, problem));
            if (client != null) {
                read(request, route, client, requireNonNull(route.match(path)));
            }
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }

    private void read(HttpServerRequest request, Route route, Clients.Client client, List<String> variables) {
        String namespace = requireNonNullElse(
                Queries.value(request, "namespace"), client.caller().namespace());
        if (!namespace.equals(client.caller().namespace())
                && (client.caller().kind() != Caller.Kind.LOCAL || !ResourceFiles.isName(namespace))) {
            Upload.answerEarly(
                    request,
                    new Problem(
                            403,
                            client.caller() + " is in the namespace "
                                    + client.caller().namespace()));
            return;
        }
        Buffer body = Buffer.buffer();
        AtomicLong reserved = new AtomicLong();
        Runnable release = () -> intake.release(reserved.getAndSet(0));
        IntPredicate admits = weight -> {
            Problem problem = body.length() > MOST_BODY
                    ? new Problem(413, "a request to this path may have " + MOST_BODY + " bytes")
                    : intake.reserve(weight);
            if (problem == null) {
                reserved.addAndGet(weight);
            } else {
                release.run();
                Upload.answerEarly(request, problem);
            }
            return problem == null;
        };
        if (!admits.test(Upload.weigh(request))) {
            return;
        }
        request.response()
                .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
                .putHeader("x-content-type-options", "nosniff");
        request.exceptionHandler(closed -> release.run())
                .handler(chunk -> {
                    body.appendBuffer(chunk);
                    // A refusal answers the request and takes these handlers away.
                    boolean unused = admits.test(chunk.length());
                })
                .endHandler(end -> {
                    Call call =
                            new Call(request, namespace, client.may(ClientSpec.Role.ADMIN), variables, body.getBytes());
                    if (room.tryAcquire()) {
                        threads.execute(() -> {
                            try {
                                run(route, call);
                            } finally {
                                release.run();
                            }
                        });
                    } else {
                        release.run();
                        call.end(new Problem(429, "the API serves " + AT_ONCE + " requests at a time"));
                    }
                });
        if ("100-continue".equalsIgnoreCase(request.getHeader(HttpHeaders.EXPECT))) {
            request.response().writeContinue();
        }
    }

    private void run(Route route, Call call) {
        Problem problem = null;
        try {
            route.handler().accept(call);
        } catch (Rejection e) {
            int status = switch (e.kind()) {
                case INVALID -> 400;
                case FORBIDDEN -> 403;
                case NOT_FOUND -> 404;
                case CONFLICT -> 409;
                case UNAVAILABLE -> 503;
            };
            problem = new Problem(status, String.valueOf(e.getMessage()));
        } catch (IllegalArgumentException | MalformedEventException e) {
            problem = new Problem(400, Excerpt.of(String.valueOf(e.getMessage()), 1000));
        } catch (RuntimeException | StackOverflowError e) {
            LOG.warn("{} {} failed: {}", route.method(), route.path(), Excerpt.of(e));
            LOG.debug("The cause", e);
            problem = new Problem(
                    503, "an engine, the store or the dead-letter queue did not answer, and the bus's log says why");
        } finally {
            room.release();
        }
        call.end(problem);
    }
}
