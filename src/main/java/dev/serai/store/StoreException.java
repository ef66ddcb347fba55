package dev.serai.store;

import dev.serai.event.Excerpt;
import java.nio.file.Path;

/** A database could not be opened, read or written. */
public final class StoreException extends RuntimeException {
    private static final long serialVersionUID = 1;

    StoreException(Path file, Exception cause) {
        super(file + ": " + Excerpt.of(cause), cause);
    }
}
