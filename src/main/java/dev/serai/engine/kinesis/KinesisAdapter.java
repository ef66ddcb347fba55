package dev.serai.engine.kinesis;

import dev.serai.engine.Adapter;
import dev.serai.engine.Log;
import dev.serai.engine.Outgoing;
import dev.serai.engine.Outlet;
import dev.serai.engine.Topic;
import dev.serai.event.Binding;
import dev.serai.event.RawRecord;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.EngineSpec;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.CamelContext;

/** Kinesis, through clients of Serai's own that an {@code aws2-kinesis:} endpoint configures. */
public final class KinesisAdapter implements Adapter {
    @Override
    public Log log(String bus, String engine, EngineSpec spec, CamelContext context) {
        return new KinesisLog(bus, spec, new Aws(spec.uri(), context));
    }

    @Override
    public Outlet outlet(EndpointUri uri, CamelContext context) {
        Aws aws = new Aws(uri, context);
        KinesisWriter writer = new KinesisWriter(aws);
        return new Outlet() {
            @Override
            public Binding binding() {
                return Binding.KAFKA;
            }

            @Override
            public CompletableFuture<Void> send(String type, RawRecord record) {
                return writer.append(() -> new Outgoing(new Topic(aws.stream()).of(type), record));
            }

            @Override
            public void close() {
                writer.close();
                aws.close();
            }
        };
    }
}
