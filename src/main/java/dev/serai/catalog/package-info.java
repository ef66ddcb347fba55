/** Compiles and lints resources into one immutable running configuration. */
@NullMarked
package dev.serai.catalog;

import org.jspecify.annotations.NullMarked;
