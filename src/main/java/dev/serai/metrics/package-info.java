/**
 * Turns the counters and the status of a bus into metrics, for {@code /metrics} and for the host's Micrometer registry. The code that
 * handles events keeps plain counters, and only a collection reads them. A value that is unknown has no sample.
 *
 * <p>Threading: the calling thread, which blocks. The host's registry is updated by a thread of its own.
 */
@NullMarked
package dev.serai.metrics;

import org.jspecify.annotations.NullMarked;
