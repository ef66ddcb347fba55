/** The HTTP listener: the gateway and the probes. */
@NullMarked
package dev.serai.http;

import org.jspecify.annotations.NullMarked;
