package dev.serai.engine.nats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.serai.engine.StateStore;
import dev.serai.engine.UnusableEngineException;
import dev.serai.event.Header;
import dev.serai.event.RawRecord;
import dev.serai.json.SafeText;
import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.KeyValueManagement;
import io.nats.client.KeyValueOptions;
import io.nats.client.PublishOptions;
import io.nats.client.api.KeyValueConfiguration;
import io.nats.client.api.MessageGetRequest;
import io.nats.client.api.PublishAck;
import io.nats.client.api.StorageType;
import io.nats.client.api.StreamConfiguration;
import io.nats.client.api.StreamInfo;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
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
    private final StreamLeader leader;

    NatsStateStore(NatsConnection nats, String bucket, String bus, String subjects) {
        this(nats, bucket, encodeToken(bus) + "." + encodeToken(subjects) + ".");
    }

    private NatsStateStore(NatsConnection nats, String bucket, String keyPrefix) {
        this.nats = nats;
        this.bucket = bucket;
        this.keyPrefix = keyPrefix;
        this.leader = new StreamLeader(nats, stream());
    }

    /** Returns the state that all buses on the stream share. Its keys have no prefix. */
    StateStore shared() {
        return new NatsStateStore(nats, bucket, "");
    }

    /** Returns whether the bucket exists, and has an entry of any bus. */
    boolean hasEntries() {
        return nats.call(connection -> NatsStreams.find(connection, stream()).isPresent()
                && leader.state().getMsgCount() > 0);
    }

    StreamInfo info() {
        return leader.info();
    }

    /** Returns the configuration of the bucket's stream, after creating the bucket if it is missing. */
    StreamConfiguration ensureBucket(Connection connection, int wantedReplicas)
            throws IOException, JetStreamApiException {
        StreamConfiguration found = NatsStreams.find(connection, stream()).orElse(null);
        if (found == null) {
            KeyValueManagement buckets = connection.keyValueManagement(
                    KeyValueOptions.builder(NatsConnection.JETSTREAM_OPTIONS).build());
            var settings = KeyValueConfiguration.builder().name(bucket).storageType(StorageType.File);
            return StreamReplicas.createWithUpTo(
                    wantedReplicas,
                    (replicas, description) -> AccountLimits.createWithin(
                            connection,
                            PREFERRED_MAX_BYTES,
                            1,
                            maxBytes -> buckets.create(settings.replicas(replicas)
                                            .description(description)
                                            .maxBucketSize(maxBytes)
                                            .build())
                                    .getBackingStreamInfo()
                                    .getConfiguration()));
        }
        if (!found.getMaxAge().isZero()) {
            throw new UnusableEngineException(
                    "the bucket " + bucket + " would delete the subscriptions' positions; remove its TTL");
        }
        return found;
    }

    /** Asks the bucket's leader for each key, because a consumer may be placed on a replica that is behind or down. */
    @Override
    public Map<String, Entry> read(String prefix) {
        String subjectPrefix = subject("");
        Map<String, String> keysBySubject = new HashMap<>();
        for (String subject : leader.subjects(subjectPrefix + "*")) {
            decodeToken(subject.substring(subjectPrefix.length()))
                    .filter(key -> key.startsWith(prefix))
                    .ifPresent(key -> keysBySubject.put(subject, key));
        }
        Map<String, Entry> entries = new HashMap<>();
        leader.lastMessages(List.copyOf(keysBySubject.keySet())).forEach((subject, message) -> {
            String key = requireNonNull(keysBySubject.get(subject));
            entries.put(key, parseEntry(key, message.raw()));
        });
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
                                before.map(StoredMessage::sequence).orElse(0L));
                // A cluster before 2.9.21 compares the sequence only with the writes that it has applied, so two
                // simultaneous writes both pass. With the same message id, it drops the second one as a duplicate.
                if (before.isPresent() && connection.getServerInfo().isOlderThanVersion("2.9.21")) {
                    ifUnchanged.messageId(
                            before.get().sequence() + "@" + before.get().time());
                }
                PublishAck ack = connection
                        .jetStream(NatsConnection.JETSTREAM_OPTIONS)
                        .publish(subject(key), entry.withNextVersion().encode().getBytes(UTF_8), ifUnchanged.build());
                nats.health.succeeded();
                return !ack.isDuplicate();
            } catch (JetStreamApiException e) {
                if (WRONG_LAST_SEQUENCE_CODES.contains(e.getApiErrorCode())) {
                    return false;
                }
                throw e;
            }
        });
    }

    private Optional<StoredMessage> lastMessage(String key) {
        return leader.message(MessageGetRequest.lastForSubject(subject(key)));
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
