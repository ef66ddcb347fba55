package dev.serai.engine.nats;

import dev.serai.engine.Outgoing;
import dev.serai.engine.Outlet;
import dev.serai.engine.Topic;
import dev.serai.event.Binding;
import dev.serai.event.RawRecord;
import java.util.concurrent.CompletableFuture;

/** One subject, or one for each type. */
final class NatsOutlet implements Outlet {
    private final Nats nats;
    private final Topic subject;
    private final NatsWriter writer;

    NatsOutlet(Nats nats, Topic subject, boolean jetStream) {
        this.nats = nats;
        this.subject = subject;
        this.writer = new NatsWriter(nats, jetStream);
    }

    @Override
    public Binding binding() {
        return Binding.NATS;
    }

    @Override
    public CompletableFuture<Void> send(String type, RawRecord record) {
        return writer.append(() -> new Outgoing(subject.of(type), record));
    }

    @Override
    public void close() {
        writer.close();
        nats.close();
    }
}
