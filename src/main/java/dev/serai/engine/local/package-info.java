/** The built-in engine: one partition in an SQLite file. */
@NullMarked
package dev.serai.engine.local;

import org.jspecify.annotations.NullMarked;
