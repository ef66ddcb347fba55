package dev.serai.search;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.serai.testing.Cli;
import dev.serai.testing.Events;
import dev.serai.testing.KafkaServer;
import dev.serai.testing.Publishers;
import dev.serai.testing.TestBus;
import dev.serai.testing.Yamls;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SearchTest {
    @TempDir
    Path folder;

    @Test
    void aConditionThatFailsIsReportedByFindAndTail() throws Exception {
        try (TestBus bus = TestBus.ready(folder, "")) {
            HttpURLConnection tail = (HttpURLConnection)
                    bus.url().resolve("/api/events/tail?jq=.data.n.x").toURL().openConnection();
            tail.setReadTimeout(30_000);
            try (BufferedReader lines = new BufferedReader(new InputStreamReader(tail.getInputStream(), UTF_8))) {
                assertThat(lines.readLine()).isEqualTo("{}");
                Publishers.publishRange(bus.url(), 0, 5);

                assertThat(Cli.on(bus.url(), "find", "--jq", ".data.n.x").err())
                        .contains("failed on 5 records", "local:0:0", "Cannot index number");
                assertThat(bus.get("/api/events?jq=.data.n.x&id=3")
                                .at("/failures/count")
                                .asInt())
                        .isOne();
                assertThat(bus.get("/api/events/groups?jq=.data.n.x")
                                .at("/failures/count")
                                .asInt())
                        .isEqualTo(5);
                assertThat(lines.lines()
                                .limit(4)
                                .filter(line -> !line.equals("{}"))
                                .findFirst()
                                .orElseThrow())
                        .contains("failures", "Cannot index number");
            } finally {
                tail.disconnect();
            }
        }
    }

    @Test
    @Tag("slow")
    void aKafkaRecordThatItsProducerStampedDaysAgoIsFoundAndAMissSaysWhatWasSearched() throws Exception {
        KafkaServer kafka = KafkaServer.shared();
        String topic = kafka.createLog(2);
        try (TestBus bus = TestBus.ready(folder, Yamls.engine(kafka.uri(topic)));
                var producer = kafka.producer(Map.of())) {
            producer.send(record(topic, 0, Instant.now().minus(Duration.ofDays(3)), Events.keyed(1, "k")))
                    .get();

            assertThat(Cli.on(bus.url(), "explain", "1").err()).contains(topic + "-0:0");
            assertThat(Cli.on(bus.url(), "find", "--id", "1").out()).contains(topic + "-0:0");
            assertThat(Cli.on(bus.url(), "find", "--type", "order.*", "--since", "1 hour"))
                    .returns(1, Cli::exit)
                    .satisfies(miss -> assertThat(miss.err()).contains("before the range matches", topic + "-0:0"));
            assertThat(Cli.on(bus.url(), "explain", "2").err())
                    .contains(
                            "2 partitions",
                            "the whole range",
                            "producer",
                            "1 record before the range",
                            "an earlier since",
                            "refused");
        }
    }

    @Test
    @Tag("slow")
    void pagesHaveNoGapsOrRepeatsAcrossEnginesPartitionsBatchesAndTimesThatAreOutOfOrder() throws Exception {
        KafkaServer kafka = KafkaServer.shared();
        String topic = kafka.createLog(3);
        Instant start = Instant.now().minusSeconds(600).truncatedTo(ChronoUnit.SECONDS);
        Random random = new Random(1);
        List<String> all = new ArrayList<>();
        List<String> early = new ArrayList<>();
        try (var producer = kafka.producer(Map.of())) {
            for (int n = 0; n < 90; n += 3) {
                int seconds = n * 5 + random.nextInt(150);
                producer.send(record(
                        topic,
                        random.nextInt(3),
                        start.plusSeconds(seconds),
                        Events.batch(Events.keyed(n, "k"), Events.keyed(n + 1, "k"), Events.keyed(n + 2, "k"))));
                List<String> ids = List.of("" + n, "" + (n + 1), "" + (n + 2));
                all.addAll(ids);
                early.addAll(seconds < 300 ? ids : List.of());
            }
        }
        try (TestBus bus = TestBus.ready(
                folder,
                Yamls.resource("Engine", "other", "uri: '" + kafka.uri(topic) + "', types: [other.*]")
                        + Yamls.resource("Engine", "main", "uri: local"))) {
            Publishers.publishRange(bus.url(), 100, 120);
            IntStream.range(100, 120).forEach(n -> all.add("" + n));

            assertThat(idsOfAllPages(bus, "type=order.*&limit=7")).containsExactlyInAnyOrderElementsOf(all);
            assertThat(idsOfAllPages(bus, "limit=10&until=" + start.plusSeconds(300)))
                    .containsExactlyInAnyOrderElementsOf(early);
        }
    }

    @Test
    void aCursorGivesNothingOfAnotherNamespaceOrAnotherSearch() throws Exception {
        try (TestBus bus = TestBus.ready(folder, "")) {
            Publishers.publishRange(bus.url(), 0, 3);
            String cursor =
                    Cli.on(bus.url(), "find", "--limit", "2").err().strip().replaceFirst(".* ", "");

            assertThat(Cli.on(bus.url(), "find", "--cursor", cursor, "-o", "json")
                            .json()
                            .findValuesAsText("id"))
                    .containsExactly("0");
            assertThat(bus.get("/api/events?namespace=other&cursor=" + cursor).toString())
                    .contains("\"read\":0", "\"items\":[]", "\"nearest\":[]");
            assertRefused(bus.call("/api/events?type=a&cursor=" + cursor, null), "other conditions");
            assertRefused(bus.call("/api/events?cursor=" + cursor.substring(0, 20), null), "cursor must be");
        }
    }

    @Test
    void textIsFoundInAnyCaseAndBehindEscapesAndAClockTimeNeedsAZone() throws Exception {
        try (TestBus bus = TestBus.ready(folder, "")) {
            bus.publish(Events.batch(
                    Events.structured("escaped", "t", "'data':{'name':'Ren\\u00e9e'}"),
                    Events.structured("plain", "t", "'datacontenttype':'text/plain','data':'for renée'"),
                    Events.structured("renée", "t", "'data':{}")));

            assertThat(Cli.on(bus.url(), "find", "--text", "RENÉE", "--since", "yesterday 4:20", "-o", "json")
                            .json()
                            .findValuesAsText("id"))
                    .containsExactly("escaped", "plain");
            assertRefused(bus.call("/api/events?since=yesterday", null), "the parameter zone");
            assertRefused(bus.call("/api/events?since=1h&until=2h", null), "since must be before until");
        }
    }

    /** Publishes a matching event after each page, which must not disturb the later pages. */
    private static List<String> idsOfAllPages(TestBus bus, String query) {
        List<String> ids = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            JsonNode page = bus.get("/api/events?" + query + "&cursor=" + cursor);
            assertThat(page.get("items")).isNotEmpty();
            ids.addAll(page.get("items").findValuesAsText("id"));
            cursor = page.get("next").textValue();
            bus.publish(Events.keyed(1000 + ids.size(), "k"));
        }
        return ids;
    }

    private static ProducerRecord<byte[], byte[]> record(String topic, int partition, Instant time, String value) {
        return new ProducerRecord<>(topic, partition, time.toEpochMilli(), null, value.getBytes(UTF_8));
    }

    private static void assertRefused(HttpResponse<String> response, String detail) {
        assertThat(response).returns(400, HttpResponse::statusCode);
        assertThat(response.body()).contains(detail);
    }
}
