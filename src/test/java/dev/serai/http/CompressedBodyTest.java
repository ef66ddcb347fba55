package dev.serai.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.testing.Events;
import dev.serai.testing.RecordingSubscriber;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompressedBodyTest {
    private static final String PUBLISH = "/api/events/pub";
    private static final String TRY = "/api/filters/try";
    private static final String BINARY = "ce-specversion: 1.0\r\nce-id: 1\r\nce-source: /s\r\nce-type: t\r\n";
    private static final String CHUNKED = "Transfer-Encoding: chunked\r\n";
    private static final String CONTENT_GZIP = "Content-Encoding: gzip\r\n";
    private static final String TRANSFER_GZIP = "Transfer-Encoding: gzip, chunked\r\n";

    private final RecordingSubscriber subscriber = new RecordingSubscriber();
    private TestBus bus;

    @BeforeEach
    void start(@TempDir Path folder) throws Exception {
        bus = TestBus.ready(
                folder,
                Yamls.subscription("all", subscriber.url("/all"), "ordering: strict", "mode: binary")
                        + Yamls.resource("EventType", "d", "type: d"));
    }

    @AfterEach
    void stop() {
        bus.close();
        subscriber.close();
    }

    @Test
    void gzipIsDecodedAsEitherCodingOnEveryPath() throws IOException {
        List<String> codings = List.of(
                CONTENT_GZIP,
                TRANSFER_GZIP,
                "Content-Encoding: identity, X-GZIP\r\n" + CHUNKED,
                "Transfer-Encoding: GZIP\r\n" + CHUNKED);
        String event = Events.structured("1", "t", "'data':{'a':1}");
        for (String coding : codings) {
            assertThat(post(PUBLISH, BINARY + coding, gzip("{'a':1}"))).startsWith("202");
            assertThat(post(PUBLISH + "?atomic=false", coding, gzip(Events.batch(event))))
                    .startsWith("202");
            assertThat(post("/api/events/dispatch", coding, gzip("{'topic':'d','payload':{'a':1}}")))
                    .startsWith("202");
            assertThat(post(TRY, coding, gzip("{'filter':{'types':['t']},'event':" + event + "}")))
                    .contains("\"matches\":true");
        }
        assertThat(post(PUBLISH, CONTENT_GZIP + TRANSFER_GZIP, gzip(gzip(event))))
                .startsWith("202");

        assertThat(subscriber.awaitAccepted("/all", 3 * codings.size() + 1))
                .extracting(RecordingSubscriber.Call::body)
                .containsOnly("{\"a\":1}");
    }

    @Test
    void everyMemberOfAGzipBodyIsReadWhateverItsHeaderHolds() throws IOException {
        byte[] last = gzip("c");
        byte[] withOptionalFields =
                HexFormat.of().parseHex("1f8b081e0000000000ff" + "02006162" + "6600" + "6300" + "0000");
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        body.write(gzip("ab"));
        byte[] empty = gzip("");
        for (int i = 0; i < 20_000; i++) {
            body.write(empty);
        }
        body.write(withOptionalFields);
        body.write(last, 10, last.length - 10);

        assertThat(post(PUBLISH, BINARY + TRANSFER_GZIP, body.toByteArray())).startsWith("202");
        assertThat(subscriber.awaitAccepted("/all", 1).get(0).body()).isEqualTo("abc");
    }

    @Test
    void aDamagedBodyIsRefused() throws IOException {
        byte[] whole = gzip("{'a':1}");
        List<byte[]> damaged = new ArrayList<>(List.of("{}".getBytes(UTF_8), Arrays.copyOf(whole, whole.length + 3)));
        for (int length = 1; length < whole.length; length++) {
            damaged.add(Arrays.copyOf(whole, length));
        }
        for (int index : new int[] {2, 10, whole.length - 8, whole.length - 4}) {
            byte[] changed = whole.clone();
            changed[index] ^= 6;
            damaged.add(changed);
        }
        for (byte[] body : damaged) {
            assertThat(post(PUBLISH, BINARY + TRANSFER_GZIP, body))
                    .startsWith("400")
                    .contains("gzip");
        }
    }

    @Test
    void otherCodingsAreRefused() throws IOException {
        for (String path : List.of(PUBLISH, TRY)) {
            assertThat(post(path, BINARY + "Content-Encoding: br\r\n", gzip("1")))
                    .startsWith("415")
                    .contains("'br'", "accept-encoding: gzip");
            assertThat(post(path, BINARY + "Content-Encoding: identity\r\nContent-Encoding: br\r\n", gzip("1")))
                    .startsWith("415");
            assertThat(post(path, BINARY + CONTENT_GZIP + CONTENT_GZIP, gzip(gzip("1"))))
                    .startsWith("415");
            assertThat(post(path, BINARY + "Transfer-Encoding: deflate, chunked\r\n", gzip("1")))
                    .startsWith("501")
                    .contains("'deflate'");
            assertThat(post(path, BINARY + "Transfer-Encoding: gzip\r\n", gzip("1")))
                    .startsWith("400")
                    .contains("chunked");
        }
    }

    @Test
    void theSizeLimitsApplyToTheDecodedBody() throws IOException {
        byte[] incompressible = new byte[1_000_000];
        new Random(1).nextBytes(incompressible);
        byte[] large = gzip(new byte[30_000_000]);

        assertThat(post(PUBLISH, BINARY + CONTENT_GZIP, gzip(incompressible))).startsWith("202");
        assertThat(subscriber.awaitAccepted("/all", 1).get(0).raw().body()).isEqualTo(incompressible);
        assertThat(post(PUBLISH, BINARY + CONTENT_GZIP, gzip(new byte[1_000_001])))
                .startsWith("413")
                .contains("event-bytes");
        for (int i = 0; i < 3; i++) {
            assertThat(post(PUBLISH, TRANSFER_GZIP, large)).startsWith("413").contains("batch-bytes");
            assertThat(post(TRY, CONTENT_GZIP, large)).startsWith("413");
        }
    }

    @Test
    void decodedBytesCountAsInFlight() throws IOException {
        byte[] small = gzip("[" + " ".repeat(9_000_000) + "]");
        byte[] part = new byte[9_000_000];
        try (Socket first = open(PUBLISH, "Content-Length: 10000000\r\n");
                Socket second = open(PUBLISH, "Content-Length: 10000000\r\n")) {
            first.getOutputStream().write(part);
            second.getOutputStream().write(part);
            await().until(() -> post(PUBLISH, CONTENT_GZIP, small).startsWith("429"));
        }
        await().until(() -> post(PUBLISH, CONTENT_GZIP, small).startsWith("202"));
    }

    /** Returns the response from its status code on. The body is chunked if the headers say so. */
    private String post(String path, String headers, byte[] body) throws IOException {
        boolean chunked = headers.contains("chunked");
        try (Socket socket = connect()) {

            ByteArrayOutputStream out = new ByteArrayOutputStream();
            out.write(head(path, headers + (chunked ? "" : "Content-Length: " + body.length + "\r\n")));
            if (chunked) {
                int size = body.length < 1000 ? 3 : 5000;
                for (int from = 0; from < body.length; from += size) {
                    int length = Math.min(size, body.length - from);
                    out.write((Integer.toHexString(length) + "\r\n").getBytes(UTF_8));
                    out.write(body, from, length);
                    out.write("\r\n".getBytes(UTF_8));
                }
            }
            out.write(chunked ? "0\r\n\r\n".getBytes(UTF_8) : body);
            out.writeTo(socket.getOutputStream());
            return new String(socket.getInputStream().readAllBytes(), UTF_8).substring("HTTP/1.1 ".length());
        }
    }

    private Socket open(String path, String headers) throws IOException {
        Socket socket = connect();
        socket.getOutputStream().write(head(path, headers));
        return socket;
    }

    private Socket connect() throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), bus.url().getPort());
        socket.setSoTimeout(20_000);
        return socket;
    }

    private static byte[] head(String path, String headers) {
        return ("POST " + path + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n" + headers + "\r\n")
                .getBytes(UTF_8);
    }

    private static byte[] gzip(String singleQuoted) throws IOException {
        return gzip(Events.json(singleQuoted).getBytes(UTF_8));
    }

    private static byte[] gzip(byte[] bytes) throws IOException {
        ByteArrayOutputStream compressed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(compressed)) {
            out.write(bytes);
        }
        return compressed.toByteArray();
    }
}
