package dev.serai;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.serai.event.MediaTypes;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** Turns Java objects into an event's data and back. It must be thread-safe. */
public interface Codec {
    /** JSON by a mapper of the host's own. */
    static Codec json(ObjectMapper mapper) {
        return new JsonCodec(mapper);
    }

    /** The {@code datacontenttype} of what it encodes. */
    String mediaType();

    /** Whether it decodes data of a media type, which is in lower case and without parameters. */
    default boolean reads(String mediaType) {
        return mediaType.equals(MediaTypes.essence(mediaType()));
    }

    byte[] encode(Object data) throws IOException;

    @Nullable
    Object decode(byte[] data, Type type) throws IOException;
}
