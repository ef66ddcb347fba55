/**
 * Spans in OpenTelemetry's API, and the trace that a log line belongs to. The API is an optional dependency, so a bus without tracing has
 * null in place of each {@link dev.serai.tracing.Tracing} and {@link dev.serai.tracing.TraceSpan}.
 *
 * <p>Threading: any thread. Nothing blocks.
 */
@NullMarked
package dev.serai.tracing;

import org.jspecify.annotations.NullMarked;
