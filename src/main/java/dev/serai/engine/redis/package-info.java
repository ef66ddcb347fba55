/** Redis Streams as an engine, and Redis pub/sub for feeds and subscribers. */
@NullMarked
package dev.serai.engine.redis;

import org.jspecify.annotations.NullMarked;
