/** Copies events from other systems through the publish route, and acknowledges them there once they are safe. */
@NullMarked
package dev.serai.feed;

import org.jspecify.annotations.NullMarked;
