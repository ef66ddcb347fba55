/** What subscriptions have done with events: the idempotency ledger and run records. */
@NullMarked
package dev.serai.history;

import org.jspecify.annotations.NullMarked;
