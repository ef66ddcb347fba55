package dev.serai.engine.nats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.serai.engine.Log;
import dev.serai.engine.Position;
import dev.serai.engine.PositionGoneException;
import dev.serai.engine.StateStore;
import dev.serai.engine.UnusableEngineException;
import dev.serai.event.Header;
import dev.serai.event.RawRecord;
import dev.serai.json.SafeText;
import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.KeyValueOptions;
import io.nats.client.Message;
import io.nats.client.PublishOptions;
import io.nats.client.api.KeyValueConfiguration;
import io.nats.client.api.MessageGetRequest;
import io.nats.client.api.StorageType;
import java.io.IOException;
import java.net.URLDecoder;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Keeps state in a key-value bucket that belongs to the stream, under keys of the form {@code BUS.SUBJECTS.KEY}. */
final class NatsStateStore implements StateStore {
    private static final Set<Integer> WRONG_LAST_SEQUENCE_CODES = Set.of(10071, 10164);
    private static final long PREFERRED_MAX_BYTES = 64 << 20;
    private static final Set<String> DELETE_OPERATIONS = Set.of("DEL", "PURGE");

    private final NatsConnection nats;
    private final String bucket;
    private final String keyPrefix;

    NatsStateStore(NatsConnection nats, String bucket, String bus, String subjects) {
        this(nats, bucket, encodeToken(bus) + "." + encodeToken(subjects) + ".");
    }

    private NatsStateStore(NatsConnection nats, String bucket, String keyPrefix) {
        this.nats = nats;
        this.bucket = bucket;
        this.keyPrefix = keyPrefix;
    }

    /** Returns the state that all buses on the stream share. Its keys have no prefix. */
    StateStore shared() {
        return new NatsStateStore(nats, bucket, "");
    }

    /** Returns whether the bucket exists, and has an entry of any bus. */
    boolean hasEntries() {
        return nats.call(connection -> NatsStreams.find(connection, stream()).isPresent()
                && NatsStreams.state(connection, stream()).getMsgCount() > 0);
    }

    void ensureBucket(Connection connection, int replicas) throws IOException, JetStreamApiException {
        var found = NatsStreams.find(connection, stream());
        if (found.isEmpty()) {
            AccountLimits.createWithin(
                    connection,
                    PREFERRED_MAX_BYTES,
                    1,
                    maxBytes -> connection
                            .keyValueManagement(KeyValueOptions.builder(NatsConnection.JETSTREAM_OPTIONS)
                                    .build())
                            .create(KeyValueConfiguration.builder()
                                    .name(bucket)
                                    .storageType(StorageType.File)
                                    .replicas(replicas)
                                    .maxBucketSize(maxBytes)
                                    .build()));
        } else if (!found.get().getMaxAge().isZero()) {
            throw new UnusableEngineException(
                    "the bucket " + bucket + " would delete the subscriptions' positions; remove its TTL");
        }
    }

    /** Reads until no message is left, because a key that is written during the read moves to the end of the bucket's stream. */
    @Override
    public Map<String, Entry> read(String prefix) {
        Map<String, RawRecord> latest = new HashMap<>();
        String subjectPrefix = subject("");
        long deadline = System.nanoTime() + 3 * Log.TIMEOUT.toNanos();
        try (NatsStreamReader reader = new NatsStreamReader(nats, stream(), Subjects.of(subjectPrefix + ">", null))) {
            reader.seek("", Position.of(1));
            while (nats.getMessage(
                            stream(), MessageGetRequest.nextForSubject(reader.nextSequence(), subjectPrefix + ">"))
                    .isPresent()) {
                if (System.nanoTime() - deadline > 0) {
                    throw new IllegalStateException("the bucket " + bucket + " cannot be read to its end");
                }
                try {
                    for (Message message : reader.fetch(Duration.ofMillis(100))) {
                        decodeToken(message.getSubject().substring(subjectPrefix.length()))
                                .filter(key -> key.startsWith(prefix))
                                .ifPresent(key -> latest.put(
                                        key, NatsMessages.toLogRecord(message).raw()));
                    }
                } catch (PositionGoneException overwritten) {
                    reader.seek("", overwritten.earliest());
                }
            }
        }
        Map<String, Entry> entries = new HashMap<>();
        latest.forEach((key, record) -> entries.put(key, parseEntry(key, record)));
        entries.values().removeIf(entry -> entry.version() == 0);
        return entries;
    }

    @Override
    public Entry get(String key) {
        return entryOrAbsent(key, lastMessage(key));
    }

    @Override
    public Set<String> write(Map<String, Entry> entries) {
        return entries.entrySet().stream()
                .filter(entry -> write(entry.getKey(), entry.getValue()))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private boolean write(String key, Entry entry) {
        Optional<StoredMessage> before = lastMessage(key);
        if (entryOrAbsent(key, before).version() != entry.version()) {
            return false;
        }
        return nats.call(connection -> {
            try {
                var ifUnchanged = PublishOptions.builder()
                        .expectedLastSubjectSequence(
                                before.map(StoredMessage::sequence).orElse(0L))
                        .build();
                connection
                        .jetStream(NatsConnection.JETSTREAM_OPTIONS)
                        .publish(subject(key), entry.withNextVersion().encode().getBytes(UTF_8), ifUnchanged);
                return true;
            } catch (JetStreamApiException e) {
                if (WRONG_LAST_SEQUENCE_CODES.contains(e.getApiErrorCode())) {
                    return false;
                }
                throw e;
            }
        });
    }

    private Optional<StoredMessage> lastMessage(String key) {
        return nats.getMessage(stream(), MessageGetRequest.lastForSubject(subject(key)));
    }

    private Entry entryOrAbsent(String key, Optional<StoredMessage> message) {
        return message.map(stored -> parseEntry(key, stored.raw())).orElse(Entry.ABSENT);
    }

    /** Throws on a value that Serai did not write. Treating that value as absent would reset a subscription's position. */
    private Entry parseEntry(String key, RawRecord stored) {
        if (stored.headers().stream().anyMatch(NatsStateStore::marksDeletion)) {
            return Entry.ABSENT;
        }
        try {
            return Entry.decode(new String(requireNonNull(stored.body()), UTF_8));
        } catch (NumberFormatException | IndexOutOfBoundsException e) {
            throw new IllegalStateException("the key " + SafeText.quote(key) + " in the bucket " + bucket
                    + " has a value that Serai did not write");
        }
    }

    private static boolean marksDeletion(Header header) {
        return header.name().equals("Nats-Marker-Reason")
                || (header.name().equals("KV-Operation")
                        && DELETE_OPERATIONS.contains(new String(requireNonNull(header.value()), UTF_8)));
    }

    /** Reverses {@link #encodeToken}. The result is empty if no key has this token. */
    private static Optional<String> decodeToken(String token) {
        try {
            return Optional.of(URLDecoder.decode(token.replace('=', '%'), UTF_8))
                    .filter(key -> encodeToken(key).equals(token));
        } catch (IllegalArgumentException notAToken) {
            return Optional.empty();
        }
    }

    private String stream() {
        return "KV_" + bucket;
    }

    private String subject(String key) {
        return "$KV." + bucket + "." + keyPrefix + encodeToken(key);
    }

    /** Percent-encodes text, with '=' in place of '%'. A NATS key allows few other characters, and dots separate its tokens. */
    private static String encodeToken(String text) {
        StringBuilder token = new StringBuilder();
        for (byte b : text.getBytes(UTF_8)) {
            boolean plain = b > 0 && (Character.isLetterOrDigit(b) || b == '-' || b == '_' || b == '/');
            token.append(plain ? String.valueOf((char) b) : "=" + HexFormat.of().toHexDigits(b));
        }
        return token.toString();
    }
}
