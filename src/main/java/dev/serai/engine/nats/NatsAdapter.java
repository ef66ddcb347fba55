package dev.serai.engine.nats;

import dev.serai.engine.Adapter;
import dev.serai.engine.Inlet;
import dev.serai.engine.Log;
import dev.serai.engine.Outlet;
import dev.serai.engine.Topic;
import dev.serai.resource.EndpointUri;
import dev.serai.resource.EngineSpec;
import org.apache.camel.CamelContext;

/** NATS, through a connection that a {@code nats:} endpoint configures. */
public final class NatsAdapter implements Adapter {
    @Override
    public Log log(String bus, String engine, EngineSpec spec, CamelContext context) {
        return new NatsLog(bus, engine, spec, new Nats(spec.uri(), context));
    }

    @Override
    public Outlet outlet(EndpointUri uri, CamelContext context) {
        Topic subject = Subjects.target(uri.path());
        if (subject == null) {
            throw new IllegalArgumentException("must name one subject, without wildcards");
        }
        return new NatsOutlet(
                new Nats(uri, context),
                subject,
                uri.isSet("jetstreamEnabled") || uri.option("jetstreamName").isPresent());
    }

    @Override
    public Inlet inlet(EndpointUri uri, CamelContext context) {
        if (Subjects.of(uri.path(), null).filters().size() > 1) {
            throw new IllegalArgumentException("a feed on core NATS takes one subject, which may have wildcards");
        }
        return new NatsInlet(uri, context);
    }
}
