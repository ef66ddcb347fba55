package dev.serai.engine;

import dev.serai.resource.EndpointUri;
import dev.serai.resource.EngineSpec;
import org.apache.camel.CamelContext;

/**
 * All that Serai does with one kind of broker. No method connects or starts a thread, so calling one checks an address:
 * it throws an {@link IllegalArgumentException} with a message that is safe to show.
 */
public interface Adapter {
    /** The log that the spec names, with the state of the bus of that name. */
    Log log(String bus, String engine, EngineSpec spec, CamelContext context);

    Outlet outlet(EndpointUri uri, CamelContext context);

    /** Camel's own consumer of the address, for a feed. */
    default Inlet inlet(EndpointUri uri, CamelContext context) {
        return new Inlet(uri, context);
    }
}
