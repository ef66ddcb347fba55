/** The contract that every engine keeps: a seekable, partitioned log with a little state beside it. */
@NullMarked
package dev.serai.engine;

import org.jspecify.annotations.NullMarked;
