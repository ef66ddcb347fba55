/** SQL storage with versioned migrations and grouped, synced commits. */
@NullMarked
package dev.serai.store;

import org.jspecify.annotations.NullMarked;
