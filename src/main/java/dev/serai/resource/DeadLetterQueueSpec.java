package dev.serai.resource;

/** Where dead letters are stored in place of the local table. */
public record DeadLetterQueueSpec(EndpointUri uri) {}
