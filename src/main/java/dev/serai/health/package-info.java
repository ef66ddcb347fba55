/**
 * The health of engines, feeds and the dead-letter queue, and the means to gather evidence for it.
 *
 * <p>Threading: every class is thread-safe, and no method blocks.
 */
@NullMarked
package dev.serai.health;

import org.jspecify.annotations.NullMarked;
