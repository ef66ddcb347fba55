/** The event, its formats and its transport bindings. */
@NullMarked
package dev.serai.event;

import org.jspecify.annotations.NullMarked;
