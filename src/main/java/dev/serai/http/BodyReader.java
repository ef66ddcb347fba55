package dev.serai.http;

import dev.serai.event.MalformedEventException;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.zip.DataFormatException;
import org.jspecify.annotations.Nullable;

/**
 * Reads and decompresses one request's body within a size limit, on the request's event loop. The memory that the
 * request holds counts as in-flight bytes until the request is refused or {@link #release()} is called.
 */
public final class BodyReader {
    /** How long the rest of a refused body may take to arrive, for its connection to be kept. */
    private static final long DISCARD_MILLIS = 2000;

    /** The estimated memory of a request's objects, apart from its headers and its body. */
    private static final int REQUEST_OVERHEAD_BYTES = 1024;

    /** The estimated memory of one header, apart from its text. */
    private static final int HEADER_OVERHEAD_BYTES = 100;

    /** A body in very many small chunks takes far more memory than its bytes. */
    private static final int CHUNK_OVERHEAD_BYTES = 32;

    /** The memory of the inflater's window and state. */
    private static final int DECODER_BYTES = 48 << 10;

    private final HttpServerRequest request;

    private final LongConsumer sizeCheck;
    private final InFlightBytes inFlightBytes;
    private final Consumer<Problem> onRefusal;
    private Queue<byte[]> chunks = new ArrayDeque<>(1);
    private int gzipLayers;
    private int estimatedHeaderBytes = REQUEST_OVERHEAD_BYTES;
    private long bodyBytes;
    private long reservedBytes;

    /**
     * Creates a reader that does nothing until {@link #read} is called.
     *
     * @param sizeCheck throws a {@link MalformedEventException} for a size that the decoded body may not have
     * @param onRefusal is told of each refusal before the response is sent
     */
    public BodyReader(
            HttpServerRequest request,
            LongConsumer sizeCheck,
            InFlightBytes inFlightBytes,
            Consumer<Problem> onRefusal) {
        this.request = request;
        this.sizeCheck = sizeCheck;
        this.inFlightBytes = inFlightBytes;
        this.onRefusal = onRefusal;
    }

    /** Answers without reading the body, and closes a connection whose body does not end soon or has no known end. */
    public static void answerEarly(HttpServerRequest request, Problem problem) {
        if (!BodyCodings.of(request).isFramed()) {
            problem.send(request.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE));
            request.connection().close();
            return;
        }
        problem.send(request.response());
        if (!request.isEnded()) {
            request.headers().clear();
            Vertx vertx = Vertx.currentContext().owner();
            long timer =
                    vertx.setTimer(DISCARD_MILLIS, id -> request.connection().close());
            request.handler(null).exceptionHandler(closed -> {}).endHandler(end -> vertx.cancelTimer(timer));
        }
    }

    /** Answers 405. {@code allowedMethods} is the value of the {@code Allow} header. */
    public static void refuseMethod(HttpServerRequest request, String allowedMethods) {
        request.response().putHeader(HttpHeaders.ALLOW, allowedMethods);
        answerEarly(request, new Problem(405, "this path takes " + allowedMethods));
    }

    public static boolean hasBody(HttpServerRequest request) {
        return announcedLength(request) > 0 || request.headers().contains(HttpHeaders.TRANSFER_ENCODING);
    }

    public HttpServerRequest request() {
        return request;
    }

    /** Passes the whole decoded body to {@code onBody}, unless the request is refused first. */
    public void read(Consumer<byte[]> onBody) {
        BodyCodings codings = BodyCodings.of(request);
        Problem unsupported = codings.refusal();
        if (unsupported != null) {
            request.response().putHeader(HttpHeaders.ACCEPT_ENCODING, "gzip");
            refuse(unsupported);
            return;
        }
        gzipLayers = codings.gzipLayers();
        request.headers()
                .forEach((name, value) ->
                        estimatedHeaderBytes += HEADER_OVERHEAD_BYTES + name.length() + value.length());
        if (checkSize(announcedLength(request)) && reserve(estimatedHeaderBytes)) {
            request.handler(this::receive).exceptionHandler(closed -> release()).endHandler(end -> {
                request.exceptionHandler(null);
                decode(onBody);
            });
            if ("100-continue".equalsIgnoreCase(request.getHeader(HttpHeaders.EXPECT))) {
                request.response().writeContinue();
            }
        }
    }

    /** Counts more bytes as in flight and returns true, or refuses the request and returns false. */
    public boolean reserve(int estimatedBytes) {
        Problem problem = inFlightBytes.reserve(estimatedBytes);
        if (problem == null) {
            reservedBytes += estimatedBytes;
        } else {
            refuse(problem);
        }
        return problem == null;
    }

    /** Answers a request that goes no further, and releases its bytes. */
    public void refuse(Problem problem) {
        onRefusal.accept(problem);
        chunks.clear();
        release();
        answerEarly(request, problem);
    }

    /** Releases all bytes that the request has reserved. The thread that has been handed the body may call this. */
    public void release() {
        release(reservedBytes);
    }

    private void release(long estimatedBytes) {
        inFlightBytes.release(estimatedBytes);
        reservedBytes -= estimatedBytes;
    }

    private static long announcedLength(HttpServerRequest request) {
        String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        return length == null ? 0 : Long.parseLong(length);
    }

    /** Ignores the result of {@link #add}, because a refusal removes this handler from the request. */
    private void receive(Buffer chunk) {
        add(chunk.getBytes());
    }

    /** Keeps a chunk and returns true, or refuses the request and returns false. */
    private boolean add(byte[] chunk) {
        bodyBytes += chunk.length;
        return checkSize(bodyBytes) && reserve(chunk.length + CHUNK_OVERHEAD_BYTES) && chunks.add(chunk);
    }

    /**
     * Returns whether the body may have this size, and refuses the request if not. A body that is still compressed gets an allowance, because
     * gzip slightly enlarges what it cannot compress.
     */
    private boolean checkSize(long size) {
        try {
            sizeCheck.accept(gzipLayers == 0 ? size : size - size / 100 - 1024);
            return true;
        } catch (MalformedEventException e) {
            refuse(Problem.of(e));
            return false;
        }
    }

    /** Replaces the chunks by their decompressed form, once for each layer of gzip. */
    private void decode(Consumer<byte[]> onBody) {
        if (gzipLayers == 0 || bodyBytes == 0) {
            onBody.accept(body());
        } else if (reserve(DECODER_BYTES)) {
            Queue<byte[]> compressed = chunks;
            chunks = new ArrayDeque<>();
            bodyBytes = 0;
            gzipLayers--;
            inflate(new GzipDecoder(() -> take(compressed)), onBody);
        }
    }

    /** Removes the next compressed chunk and releases its bytes. Returns null after the last chunk. */
    private byte @Nullable [] take(Queue<byte[]> compressed) {
        byte[] chunk = compressed.poll();
        if (chunk != null) {
            release(chunk.length + CHUNK_OVERHEAD_BYTES);
        }
        return chunk;
    }

    /** Yields the event loop after each step, because a few kilobytes can expand to megabytes. */
    private void inflate(GzipDecoder decoder, Consumer<byte[]> onBody) {
        byte[] chunk;
        try {
            chunk = decoder.next();
        } catch (DataFormatException e) {
            decoder.close();
            refuse(new Problem(400, "the body is not valid gzip: " + e.getMessage()));
            return;
        }
        if (!add(chunk)) {
            decoder.close();
        } else if (chunk.length == GzipDecoder.STEP_BYTES) {
            Vertx.currentContext().runOnContext(next -> inflate(decoder, onBody));
        } else {
            decoder.close();
            release(DECODER_BYTES);
            decode(onBody);
        }
    }

    private byte[] body() {
        if (chunks.size() == 1) {
            return chunks.remove();
        }
        ByteBuffer body = ByteBuffer.allocate((int) bodyBytes);
        chunks.forEach(body::put);
        chunks.clear();
        return body.array();
    }
}
