/** Threads, and the ways that work is handed between them. */
@NullMarked
package dev.serai.concurrent;

import org.jspecify.annotations.NullMarked;
