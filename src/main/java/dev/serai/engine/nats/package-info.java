/** NATS JetStream as an engine, and core NATS for feeds and subscribers. */
@NullMarked
package dev.serai.engine.nats;

import org.jspecify.annotations.NullMarked;
