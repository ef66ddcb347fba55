/** Decides who may publish, and what may enter the bus. */
@NullMarked
package dev.serai.admission;

import org.jspecify.annotations.NullMarked;
