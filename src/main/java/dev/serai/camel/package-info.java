/** The {@code serai:} component, whose endpoints are the steps of the routes, and the dead-letter channel. */
@NullMarked
package dev.serai.camel;

import org.jspecify.annotations.NullMarked;
