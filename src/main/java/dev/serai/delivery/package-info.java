/**
 * From an engine's records to settled deliveries.
 *
 * <pre>
 * EngineReader ─ Dispatcher ─► Inbox ─► Partition ─► Cursor ─► Lanes ─► Attempt ─► Subscriber
 *  (its thread)                            ▲ head      ▲ detached
 *                                          └─ CatchUp ─┘ (a few reader threads)
 * </pre>
 *
 * Everything from the inbox on belongs to one {@link dev.serai.concurrent.Loop} and takes no locks.
 */
@NullMarked
package dev.serai.delivery;

import org.jspecify.annotations.NullMarked;
