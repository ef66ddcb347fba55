package dev.serai.launcher;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.serai.tracing.LogContext;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.simple.SimpleLogger;

/**
 * Writes each message to standard output as one JSON object on one line. It is a {@link SimpleLogger}, so the options that set levels are
 * the same in both formats. The JSON encoders of Logback and Log4j would need their own backend, with other options.
 */
final class JsonLogger extends SimpleLogger {
    private static final long serialVersionUID = 1;

    /** Lines are ASCII, so no character of an event can act as a line end or as a terminal's control. */
    private static final JsonFactory JSON =
            JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    JsonLogger(String name) {
        super(name);
    }

    @Override
    protected void handleNormalizedLoggingCall(
            Level level,
            @Nullable Marker marker,
            @Nullable String pattern,
            Object @Nullable [] arguments,
            @Nullable Throwable thrown) {
        StringWriter line = new StringWriter();
        try (JsonGenerator json = JSON.createGenerator(line)) {
            json.writeStartObject();
            json.writeStringField("time", TIME.format(Instant.now()));
            json.writeStringField("level", level.name());
            json.writeStringField("logger", getName());
            json.writeStringField("thread", Thread.currentThread().getName());
            json.writeStringField("message", MessageFormatter.basicArrayFormat(pattern, arguments));
            if (thrown != null) {
                StringWriter stackTrace = new StringWriter();
                thrown.printStackTrace(new PrintWriter(stackTrace));
                json.writeStringField("exception", stackTrace.toString());
            }
            String traceParent = LogContext.traceParent();
            if (traceParent != null) {
                String[] fields = traceParent.split("-", -1);
                json.writeStringField("trace_id", fields[1]);
                json.writeStringField("span_id", fields[2]);
            }
            json.writeEndObject();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        System.out.println(line);
    }
}
