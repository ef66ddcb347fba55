/** The bootstrap bean: the only place that wires the parts of a bus together. */
@NullMarked
package dev.serai.runtime;

import org.jspecify.annotations.NullMarked;
