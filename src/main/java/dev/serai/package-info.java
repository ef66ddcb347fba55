/** The Java API, which begins at {@link dev.serai.Serai}. Of the packages below, only {@code testkit} is for users. */
@NullMarked
package dev.serai;

import org.jspecify.annotations.NullMarked;
