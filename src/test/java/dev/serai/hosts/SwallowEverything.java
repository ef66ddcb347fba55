package dev.serai.hosts;

import org.apache.camel.builder.RouteConfigurationBuilder;

/** The error handling that would lose events, if Serai took a route's silence for success. */
public class SwallowEverything extends RouteConfigurationBuilder {
    @Override
    public void configuration() {
        routeConfiguration().onException(Throwable.class).handled(true);
    }
}
