/** The {@code serai} command. */
@NullMarked
package dev.serai.cli;

import org.jspecify.annotations.NullMarked;
