package dev.serai.engine.nats;

import static io.nats.client.support.JsonValueUtils.readBase64;
import static io.nats.client.support.JsonValueUtils.readDate;
import static io.nats.client.support.JsonValueUtils.readLong;
import static io.nats.client.support.JsonValueUtils.readValue;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.event.Binding;
import dev.serai.event.RawRecord;
import io.nats.client.Message;
import io.nats.client.api.ApiResponse;
import java.time.Instant;

/** JetStream's reply to a request for one message. It replaces the client's own class, which throws on unusual headers. */
final class StoredMessage extends ApiResponse<StoredMessage> {
    private static final String MESSAGE = "message";

    StoredMessage(Message reply) {
        super(reply);
    }

    long sequence() {
        return readLong(readValue(jv, MESSAGE), "seq", 0);
    }

    Instant time() {
        return requireNonNull(readDate(readValue(jv, MESSAGE), "time")).toInstant();
    }

    RawRecord raw() {
        return new RawRecord(Binding.NATS, HeaderBlocks.parse(bytes("hdrs")), null, bytes("data"));
    }

    private byte[] bytes(String field) {
        return requireNonNullElse(readBase64(readValue(jv, MESSAGE), field), new byte[0]);
    }
}
