/** The way into the bus. */
@NullMarked
package dev.serai.publish;

import org.jspecify.annotations.NullMarked;
