package dev.serai.engine.kafka;

import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import dev.serai.event.Binding;
import dev.serai.event.Header;
import dev.serai.event.RawRecord;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Between Kafka's types and the engine contract's. */
final class KafkaRecords {
    private KafkaRecords() {}

    static String name(TopicPartition partition) {
        return partition.topic() + "-" + partition.partition();
    }

    static TopicPartition partition(String name) {
        int dash = name.lastIndexOf('-');
        return new TopicPartition(name.substring(0, dash), Integer.parseInt(name.substring(dash + 1)));
    }

    static LogRecord read(ConsumerRecord<byte[], byte[]> record) {
        List<Header> headers = new ArrayList<>();
        for (org.apache.kafka.common.header.Header header : record.headers()) {
            headers.add(new Header(header.key(), header.value()));
        }
        return new LogRecord(
                Position.of(record.offset()),
                record.timestamp(),
                new RawRecord(Binding.KAFKA, headers, record.key(), record.value()));
    }

    static ProducerRecord<byte[], byte[]> write(String topic, RawRecord raw) {
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, raw.key(), raw.body());
        for (Header header : raw.headers()) {
            record.headers().add(header.name(), header.value());
        }
        return record;
    }
}
