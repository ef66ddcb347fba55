/** Dead letters, and the queues that keep them. */
@NullMarked
package dev.serai.deadletter;

import org.jspecify.annotations.NullMarked;
