package dev.serai.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.serai.camel.PublishRoute;
import dev.serai.event.Binding;
import dev.serai.event.Excerpt;
import dev.serai.event.Header;
import dev.serai.event.Limits;
import dev.serai.event.MalformedEventException;
import dev.serai.event.Normaliser;
import dev.serai.event.RawRecord;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads published messages within the limits, and answers 202 once they are stored. One for each event loop. */
final class Gateway {
    /** Time for a client that is still sending to read its refusal. Closing sooner would reset the connection under it. */
    private static final long LINGER_MILLIS = 2000;

    private static final int REQUEST_WEIGHT = 2048;
    private static final int ELEMENT_WEIGHT = 1024;
    private static final Pattern ATOMIC = Pattern.compile("(?:^|&)atomic=([^&]*)");

    private final PublishRoute route;
    private final Limits limits;
    private final Intake intake;
    private final Executor eventLoop;

    Gateway(PublishRoute route, Limits limits, Intake intake, Context context) {
        this.route = route;
        this.limits = limits;
        this.intake = intake;
        this.eventLoop = task -> context.runOnContext(unused -> task.run());
    }

    /** Answers without reading the body, and gives up on a connection whose body does not end soon. */
    static void refuse(HttpServerRequest request, Problem problem) {
        problem.send(request.response());
        if (!request.isEnded()) {
            Vertx vertx = Vertx.currentContext().owner();
            long timer =
                    vertx.setTimer(LINGER_MILLIS, id -> request.connection().close());
            request.handler(null).exceptionHandler(closed -> {}).endHandler(end -> vertx.cancelTimer(timer));
        }
    }

    void accept(HttpServerRequest request) {
        new Upload(request).start();
    }

    private final class Upload {
        private final HttpServerRequest request;
        private final List<Header> headers = new ArrayList<>();
        private final List<byte[]> chunks = new ArrayList<>(1);
        private long bytes;
        private long reserved;
        private boolean atomic;

        Upload(HttpServerRequest request) {
            this.request = request;
        }

        void start() {
            request.headers().forEach((name, value) -> {
                if (Binding.HTTP.reads(name)) {
                    headers.add(new Header(name, value.getBytes(ISO_8859_1)));
                }
            });
            String encoding = request.getHeader(HttpHeaders.CONTENT_ENCODING);
            String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
            String choice = atomicity();
            atomic = choice.equalsIgnoreCase("true");
            if (!atomic && !choice.equalsIgnoreCase("false")) {
                refuse(request, new Problem(400, "atomic must be true or false, not " + Excerpt.quote(choice)));
            } else if (encoding != null && !encoding.equalsIgnoreCase("identity")) {
                refuse(
                        request,
                        new Problem(
                                415, "a body with Content-Encoding " + Excerpt.quote(encoding) + " is not supported"));
            } else if (admits(length == null ? 0 : Long.parseLong(length), REQUEST_WEIGHT)) {
                request.handler(this::read).endHandler(end -> publish()).exceptionHandler(closed -> release());
                if ("100-continue".equalsIgnoreCase(request.getHeader(HttpHeaders.EXPECT))) {
                    request.response().writeContinue();
                }
            }
        }

        /** The rest of a query is the publisher's own business, and need not even be well formed. */
        private String atomicity() {
            Matcher parameter = request.query() == null ? null : ATOMIC.matcher(request.query());
            return parameter != null && parameter.find() ? parameter.group(1) : "true";
        }

        private void read(Buffer chunk) {
            bytes += chunk.length();
            // A body in very many small chunks takes far more memory than its bytes.
            if (admits(bytes, chunk.length() + 32)) {
                chunks.add(chunk.getBytes());
            }
        }

        private boolean admits(long bodyBytes, int moreWeight) {
            Problem problem;
            try {
                if (bodyBytes > limits.eventBytes()
                        && Normaliser.isBinary(new RawRecord(Binding.HTTP, headers, null, null))) {
                    limits.checkEventBytes(bodyBytes);
                } else {
                    limits.checkBatchBytes(bodyBytes);
                }
                problem = intake.reserve(moreWeight);
            } catch (MalformedEventException e) {
                problem = Problem.of(e);
            }
            if (problem == null) {
                reserved += moreWeight;
            } else {
                release();
                refuse(request, problem);
            }
            return problem == null;
        }

        private void publish() {
            request.exceptionHandler(null);
            RawRecord message = new RawRecord(Binding.HTTP, headers, null, body());
            if (!atomic && Normaliser.isBatch(message)) {
                publishEach(message);
                return;
            }
            // Waking a peer costs more than a route does, so answers leave back to back once the routes have ended.
            route.publish(message, eventLoop, failure -> eventLoop.execute(() -> answer(failure)));
        }

        private void publishEach(RawRecord batch) {
            List<RawRecord> events;
            try {
                events = new Normaliser(limits, "").split(batch);
            } catch (MalformedEventException e) {
                answer(e);
                return;
            }
            if (!admits(bytes, events.size() * ELEMENT_WEIGHT)) {
                return;
            }
            Report report = new Report(events.size());
            Runnable answer = () -> {
                report.send(request.response());
                release();
            };
            if (events.isEmpty()) {
                answer.run();
            }
            for (int i = 0; i < events.size(); i++) {
                int index = i;
                Consumer<@Nullable Throwable> done = failure -> eventLoop.execute(() -> {
                    if (report.note(index, failure)) {
                        answer.run();
                    }
                });
                if (Normaliser.isBatch(events.get(i))) {
                    done.accept(MalformedEventException.invalid("it is an array, and batches do not nest"));
                } else {
                    route.publish(events.get(i), eventLoop, done);
                }
            }
        }

        private void answer(@Nullable Throwable failure) {
            if (failure == null) {
                request.response().setStatusCode(202).end();
            } else {
                Problem.of(failure).send(request.response());
            }
            release();
        }

        private byte[] body() {
            if (chunks.size() == 1) {
                return chunks.get(0);
            }
            ByteBuffer body = ByteBuffer.allocate((int) bytes);
            chunks.forEach(body::put);
            chunks.clear();
            return body.array();
        }

        private void release() {
            intake.release(reserved);
            reserved = 0;
        }
    }
}
