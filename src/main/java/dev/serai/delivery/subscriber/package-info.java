/** The receivers of events: HTTP addresses and Camel endpoints. */
@NullMarked
package dev.serai.delivery.subscriber;

import org.jspecify.annotations.NullMarked;
