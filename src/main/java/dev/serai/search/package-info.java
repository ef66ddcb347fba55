/** Finds and follows events in any log, with or without a bus. */
@NullMarked
package dev.serai.search;

import org.jspecify.annotations.NullMarked;
