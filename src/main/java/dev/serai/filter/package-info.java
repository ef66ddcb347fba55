/** Filters on events, and the index that tries all subscriptions' filters at once. */
@NullMarked
package dev.serai.filter;

import org.jspecify.annotations.NullMarked;
