package dev.serai.resource;

/**
 * A resource whose fields all have the right types. The catalog checks what they mean.
 *
 * @param cloudStreams whether it was written for Cloud Streams, and so keeps that system's defaults
 */
public record Resource<S>(Metadata metadata, S spec, Source source, boolean cloudStreams) {}
