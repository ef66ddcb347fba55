/** Kafka as an engine: a topic read in place, shared through a consumer group, with state in a compacted topic. */
@NullMarked
package dev.serai.engine.kafka;

import org.jspecify.annotations.NullMarked;
