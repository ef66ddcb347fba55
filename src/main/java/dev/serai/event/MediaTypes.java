package dev.serai.event;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Tests on media types, which match in any case and with any parameters. */
public final class MediaTypes {
    public static final String JSON = "application/json";
    public static final String STRUCTURED = "application/cloudevents+json";
    public static final String BATCH = "application/cloudevents-batch+json";

    private MediaTypes() {}

    /** An absent type counts as JSON, as in the CloudEvents JSON format. */
    public static boolean isJson(@Nullable String type) {
        if (type == null || type.equals(JSON) || type.equals(STRUCTURED)) {
            return true;
        }
        String essence = essence(type);
        return essence.endsWith("/json") || essence.endsWith("+json");
    }

    public static boolean isText(@Nullable String type) {
        String essence = type == null ? "" : essence(type);
        return essence.startsWith("text/") || essence.endsWith("/xml") || essence.endsWith("+xml");
    }

    /** Whether the type announces whole events, in any event format, and not one event's data. */
    static boolean isEnvelope(String type) {
        String prefix = "application/cloudevents";
        return type.regionMatches(true, 0, prefix, 0, prefix.length());
    }

    /** The type in lower case, without parameters. */
    public static String essence(String type) {
        if (type.equals(STRUCTURED)) {
            return type;
        }
        int parameters = type.indexOf(';');
        return (parameters < 0 ? type : type.substring(0, parameters)).strip().toLowerCase(Locale.ROOT);
    }
}
