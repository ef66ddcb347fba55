package dev.serai;

/** A handler that is attached to a subscription. It need not be closed when the context stops. */
@FunctionalInterface
public interface Registration extends AutoCloseable {
    /** Ends the calls. The subscription keeps its position, so a later handler under its name gets what came meanwhile. */
    @Override
    void close();
}
