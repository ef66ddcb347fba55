package dev.serai.engine.kafka;

import dev.serai.engine.Outgoing;
import dev.serai.engine.Outlet;
import dev.serai.engine.Topic;
import dev.serai.event.Binding;
import dev.serai.event.RawRecord;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Writes as an engine does, so that no option of the address can weaken what an acknowledgement means. */
final class KafkaOutlet implements Outlet {
    private final Topic topic;
    private final KafkaTopics topics;
    private final KafkaAppender appender;

    KafkaOutlet(KafkaClients clients, Topic topic) {
        this.topic = topic;
        this.topics = new KafkaTopics(clients);
        this.appender = new KafkaAppender(clients, topics);
    }

    @Override
    public Binding binding() {
        return Binding.KAFKA;
    }

    @Override
    public CompletableFuture<Void> send(String type, RawRecord record) {
        return appender.append(() -> List.of(new Outgoing(topic.of(type), record)));
    }

    @Override
    public void close() {
        appender.close();
        topics.close();
    }
}
