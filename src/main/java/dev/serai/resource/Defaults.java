package dev.serai.resource;

import dev.serai.event.Fallbacks;
import org.jspecify.annotations.Nullable;

/**
 * What records from an engine or feed may leave out.
 *
 * @param source of an event that names none
 * @param type of the event that a foreign record becomes the data of. Without it such a record is malformed
 */
public record Defaults(@Nullable String source, @Nullable String type) {
    public static final Defaults NONE = new Defaults(null, null);

    /** Given the source that names the engine or feed. */
    public Fallbacks fallbacks(String ownSource) {
        return new Fallbacks(ownSource, source, type);
    }
}
