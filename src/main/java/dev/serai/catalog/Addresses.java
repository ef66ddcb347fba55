package dev.serai.catalog;

import dev.serai.resource.EndpointUri;
import dev.serai.resource.Source;
import java.net.URI;
import java.net.URISyntaxException;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.spi.EndpointServiceLocation;
import org.jspecify.annotations.Nullable;

/** Checks the addresses in resources without connecting to them. */
final class Addresses {
    private final CamelContext context;

    Addresses(CamelContext context) {
        this.context = context;
    }

    /** The endpoint, or null once the reason is reported. */
    @Nullable
    Endpoint endpoint(EndpointUri uri, String field, Source source) {
        try {
            return uri.create(context);
        } catch (IllegalArgumentException e) {
            source.error(field, String.valueOf(e.getMessage()));
            return null;
        }
    }

    /** An endpoint that is of no use without a server's address. */
    void broker(EndpointUri uri, String field, Source source) {
        if (endpoint(uri, field, source) instanceof EndpointServiceLocation located
                && located.getServiceUrl() == null) {
            source.error(field, "names no server; write it like kafka:orders?brokers=127.0.0.1:9092");
        }
    }

    static void http(EndpointUri address, String field, Source source) {
        try {
            URI uri = new URI(address.text());
            if (uri.getRawAuthority() != null && uri.getRawAuthority().contains("@")) {
                source.error(field, "must not hold a user or password; send an Authorization header under headers");
            } else if (HttpAddress.of(uri) == null) {
                source.error(field, "needs a host and a port from 1 to 65535, as in http://127.0.0.1:9000/hook");
            }
        } catch (URISyntaxException e) {
            source.error(field, "is not a valid URL: " + e.getReason() + " at character " + (e.getIndex() + 1));
        }
    }
}
