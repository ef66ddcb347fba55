package dev.serai.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.serai.event.Binding;
import dev.serai.event.Excerpt;
import dev.serai.event.Header;
import dev.serai.event.Limits;
import dev.serai.event.MalformedEventException;
import dev.serai.event.Normaliser;
import dev.serai.event.RawRecord;
import dev.serai.publish.Refusals;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Reads one request's body within the limits, and holds its share of the intake until it is released. */
final class Upload {
    /** Time for a client that is still sending to read its refusal. Closing sooner would reset the connection under it. */
    static final long LINGER_MILLIS = 2000;

    private static final int REQUEST_WEIGHT = 1024;
    private static final int HEADER_WEIGHT = 100;

    final HttpServerRequest request;

    private final Limits limits;
    private final Intake intake;
    private final Refusals refusals;
    private final List<Header> headers = new ArrayList<>();
    private final List<byte[]> chunks = new ArrayList<>(1);
    private int headWeight = REQUEST_WEIGHT;
    private long bytes;
    private long reserved;

    Upload(HttpServerRequest request, Limits limits, Intake intake, Refusals refusals) {
        this.request = request;
        this.limits = limits;
        this.intake = intake;
        this.refusals = refusals;
    }

    /** Answers without reading the body, and gives up on a connection whose body does not end soon. */
    static void answerEarly(HttpServerRequest request, Problem problem) {
        problem.send(request.response());
        if (!request.isEnded()) {
            request.headers().clear();
            Vertx vertx = Vertx.currentContext().owner();
            long timer =
                    vertx.setTimer(LINGER_MILLIS, id -> request.connection().close());
            request.handler(null).exceptionHandler(closed -> {}).endHandler(end -> vertx.cancelTimer(timer));
        }
    }

    /** What a request's headers take of the heap. */
    static int weigh(HttpServerRequest request) {
        return REQUEST_WEIGHT
                + request.headers().entries().stream()
                        .mapToInt(header -> weigh(header.getKey(), header.getValue()))
                        .sum();
    }

    private static int weigh(String name, String value) {
        return HEADER_WEIGHT + name.length() + value.length();
    }

    /** {@code whole} gets the message with only the headers of its binding, unless it is refused first. */
    void read(Consumer<RawRecord> whole) {
        request.headers().forEach((name, value) -> {
            headWeight += weigh(name, value);
            if (Binding.HTTP.reads(name)) {
                headers.add(new Header(name, value.getBytes(ISO_8859_1)));
            }
        });
        String encoding = request.getHeader(HttpHeaders.CONTENT_ENCODING);
        String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        if (encoding != null && !encoding.equalsIgnoreCase("identity")) {
            refuse(new Problem(415, "a body with Content-Encoding " + Excerpt.quote(encoding) + " is not supported"));
        } else if (admits(length == null ? 0 : Long.parseLong(length), headWeight)) {
            request.handler(this::add).exceptionHandler(closed -> release()).endHandler(end -> {
                request.exceptionHandler(null);
                whole.accept(new RawRecord(Binding.HTTP, headers, null, body()));
            });
            if ("100-continue".equalsIgnoreCase(request.getHeader(HttpHeaders.EXPECT))) {
                request.response().writeContinue();
            }
        }
    }

    /** Takes more of the intake, or refuses the request. */
    boolean reserve(int weight) {
        return admits(bytes, weight);
    }

    /** Counts and answers what did not get as far as the publish route. */
    void refuse(Problem problem) {
        refusals.count(problem.reason());
        release();
        answerEarly(request, problem);
    }

    void release() {
        intake.release(reserved);
        reserved = 0;
    }

    private void add(Buffer chunk) {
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
            refuse(problem);
        }
        return problem == null;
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
}
