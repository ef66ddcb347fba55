package dev.serai.resource;

/** A resource whose fields all have the right types. The catalog checks what they mean. */
public record Resource<S>(Metadata metadata, S spec, Source source) {}
