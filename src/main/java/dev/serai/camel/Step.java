package dev.serai.camel;

import org.apache.camel.AsyncCallback;
import org.apache.camel.Exchange;

/** What one {@code serai:} endpoint does to an exchange. What it throws fails the exchange. */
@FunctionalInterface
interface Step {
    enum Progress {
        DONE,
        /** The step calls the callback itself, when its work ends. */
        CALLS_BACK
    }

    Progress run(Exchange exchange, AsyncCallback callback);
}
