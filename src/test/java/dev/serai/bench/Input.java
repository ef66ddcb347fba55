package dev.serai.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.testing.Events;
import dev.serai.testing.KafkaServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * The events in a Kafka topic.
 *
 * @param scattered whether their ids are in no order, as UUIDs are
 */
record Input(int events, Form form, Payload payload, int keys, boolean scattered, int partitions) {
    /** Public test data, which lies beside the checkout. */
    static final Path GITHUB = Path.of("../shared/conformance/github/events.jsonl");

    enum Form {
        BINARY,
        STRUCTURED,
        NATIVE
    }

    enum Payload {
        ORDER,
        BYTES_100,
        KIB_64,
        KIB_640,
        KB_900,
        GITHUB;

        /** Events take them in turn. */
        List<String> samples() throws IOException {
            return switch (this) {
                case ORDER ->
                    IntStream.range(0, Orders.KEYS).mapToObj(Orders::data).toList();
                case BYTES_100 -> List.of("{\"orderId\":1,\"note\":\"" + "x".repeat(77) + "\"}");
                case KIB_64 -> orders(64 << 10);
                case KIB_640 -> orders(640 << 10);
                case KB_900 -> orders(900_000);
                case GITHUB ->
                    Files.readAllLines(Input.GITHUB).stream()
                            .map(line -> Events.tree(line).get("data").toString())
                            .toList();
            };
        }

        private static List<String> orders(int bytes) {
            return List.of(IntStream.range(0, bytes / Orders.data(999).length())
                    .mapToObj(Orders::data)
                    .collect(Collectors.joining(",", "{\"orders\":[", "]}")));
        }
    }

    static Input of(int events) {
        return of(events, Payload.ORDER);
    }

    static Input of(int events, Payload payload) {
        return new Input(events, Form.BINARY, payload, Orders.KEYS, false, 4);
    }

    Input as(Form other) {
        return new Input(events, other, payload, keys, scattered, partitions);
    }

    Input withKeys(int count) {
        return new Input(events, form, payload, count, scattered, partitions);
    }

    Input scatter() {
        return new Input(events, form, payload, keys, true, partitions);
    }

    Input inPartitions(int count) {
        return new Input(events, form, payload, keys, scattered, count);
    }

    void write(KafkaServer kafka, String topic) throws IOException {
        List<String> samples = payload.samples();
        try (var producer = kafka.producer(Map.of("linger.ms", 20, "batch.size", 262_144))) {
            for (int n = 0; n < events; n++) {
                Map<String, String> attributes =
                        Orders.attributes(n, (scattered ? Long.toHexString(n * 0x9E3779B97F4A7C15L) : "") + "ev-" + n);
                attributes.put("partitionkey", "key-" + n % keys);
                String data = samples.get(n % samples.size());
                String value = switch (form) {
                    case BINARY -> data;
                    case STRUCTURED -> Orders.structured(attributes, data);
                    case NATIVE ->
                        Orders.members(
                                attributes,
                                "ce_",
                                "{\"topic\":\"" + Orders.type(n) + "\",\"metadata\":{",
                                "},\"payload\":" + data + "}");
                };
                var record = new ProducerRecord<>(
                        topic, attributes.get("partitionkey").getBytes(UTF_8), value.getBytes(UTF_8));
                if (form == Form.BINARY) {
                    attributes.forEach((name, text) -> record.headers().add("ce_" + name, text.getBytes(UTF_8)));
                }
                record.headers()
                        .add(
                                "content-type",
                                (form == Form.STRUCTURED ? "application/cloudevents+json" : "application/json")
                                        .getBytes(UTF_8));
                producer.send(record);
            }
        }
    }
}
