package dev.serai.http;

import dev.serai.admission.Admission;
import dev.serai.admission.GeneratedSchemas;
import dev.serai.admission.Health;
import dev.serai.camel.PublishRoute;
import dev.serai.catalog.Catalog;
import dev.serai.event.Limits;
import dev.serai.publish.Refusals;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * What the listener serves.
 *
 * @param name the bus's
 * @param publishBytes bounds the requests in flight
 */
public record Served(
        String name,
        Catalog catalog,
        Limits limits,
        long publishBytes,
        PublishRoute route,
        Refusals refusals,
        Admission admission,
        GeneratedSchemas generated,
        Health health,
        Supplier<Optional<String>> whyNotReady) {}
