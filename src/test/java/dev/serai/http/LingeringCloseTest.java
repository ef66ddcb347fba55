package dev.serai.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;

import dev.serai.testing.TestBus;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A client that is still sending when the listener ends its connection gets the response, and no reset. */
class LingeringCloseTest {
    private static final String HEAD = "POST /api/events/pub HTTP/1.1\r\nHost: localhost\r\n";

    @TempDir
    Path folder;

    @Test
    void aRefusedClientCanFinishSending() throws Exception {
        Map<String, String> requests = Map.of(
                "400", HEAD + "Transfer-Encoding: gzip\r\n\r\n",
                "501", HEAD + "Transfer-Encoding: deflate, chunked\r\n\r\nfffffff\r\n",
                "413", HEAD + "Connection: close\r\nContent-Length: 5000000000\r\n\r\n",
                "431", HEAD + "X: " + "x".repeat(70_000),
                "408", HEAD);
        try (TestBus bus = new TestBus(folder, "")
                .set("limits.request-seconds", "1")
                .start()
                .awaitReady()) {
            assertThat(requests.keySet())
                    .allSatisfy(status -> assertThatCode(() -> {
                                try (Socket socket = send(bus, requests.get(status))) {
                                    assertThat(readToEnd(socket)).contains(" " + status + " ");
                                    // This is more than the kernel buffers, so the write ends only if the listener
                                    // reads on.
                                    socket.getOutputStream().write(new byte[16 << 20]);
                                }
                            })
                            .as(status)
                            .doesNotThrowAnyException());
        }
    }

    @Test
    void aClientThatNeverClosesLosesItsConnection() throws Exception {
        try (TestBus bus = new TestBus(folder, "")
                        .set("limits.connections", "1")
                        .start()
                        .awaitReady();
                Socket silent = send(bus, HEAD + "Transfer-Encoding: gzip\r\n\r\n")) {
            assertThat(readToEnd(silent)).contains(" 400 ");

            await().until(() -> {
                try (Socket next = send(bus, "GET /healthz HTTP/1.0\r\n\r\n")) {
                    return readToEnd(next).contains(" 200 ");
                }
            });
        }
    }

    private static Socket send(TestBus bus, String text) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), bus.url().getPort());
        socket.setSoTimeout(60_000);
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return socket;
    }

    private static String readToEnd(Socket socket) throws IOException {
        return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
}
