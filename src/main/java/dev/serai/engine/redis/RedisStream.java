package dev.serai.engine.redis;

import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.jedis.JedisConnection;
import org.springframework.data.redis.connection.stream.ReadOffset;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.connection.stream.StreamReadOptions;

/**
 * Runs the scripts for one stream. Redis executes and persists each script atomically. A companion hash records whether
 * Serai created the stream, how many entries Serai has trimmed, which buses read the stream, and how many replicas the
 * server is known to have.
 */
final class RedisStream {
    /**
     * The stream's bounds, and its records from some position on.
     *
     * @param start the first position that is certain not to have been deleted. Redis counts the entries that other clients
     *     delete, but does not keep their ids
     * @param deletedCount the number of entries that have ever been deleted from the stream
     * @param tail the stream's end
     * @param lostAnchors how many of the given anchors come before the first that the stream retains
     */
    record Slice(Position start, RedisAnchor tail, long deletedCount, int lostAnchors, List<LogRecord> records) {
        Position end() {
            return tail.end();
        }
    }

    /** The stream's end after an append, and whether the stream retained a given anchor until then. */
    record Appended(RedisAnchor tail, boolean retainsPrevious) {}

    /** Creates an empty stream, which Redis allows only by creating a consumer group on it. */
    private static final String CREATE_SCRIPT = """
            if redis.call('EXISTS', KEYS[1]) == 0 then
              redis.call('XGROUP', 'CREATE', KEYS[1], 'serai', '$', 'MKSTREAM')
              redis.call('XGROUP', 'DESTROY', KEYS[1], 'serai')
              redis.call('HSET', KEYS[2], 'created', 'true', 'trimmed', 0)
            end
            """;

    /** Adds each argument to the stream {@code KEYS[1]}, as an entry with the single field {@code event}. */
    static final String ADD_SCRIPT = """
            for i = 1, #ARGV do redis.call('XADD', KEYS[1], '*', 'event', ARGV[i]) end
            """;

    /** The last argument is an anchor. */
    private static final String APPEND_SCRIPT = RedisAnchor.FUNCTIONS + "local retained = retains(table.remove(ARGV))\n"
            + CREATE_SCRIPT + ADD_SCRIPT + "return {anchorOf(streamInfo()), retained and 1 or 0}";

    /** {@code WAIT} covers only what a connection has written, and everything before that. */
    private static final String CONFIRM_SCRIPT = RedisAnchor.FUNCTIONS + """
            if required > 0 then redis.call('HSET', KEYS[2], 'confirmed', '') end
            return {retains(ARGV[1]) and 1 or 0}
            """;

    /** XRANGE limits only the count, so the script asks for few entries at first, and then for as many as are likely to fit. The saved
     * start does not hold for a stream that was replaced after Serai trimmed it. */
    private static final String READ_SCRIPT = RedisAnchor.FUNCTIONS + """
            local info, lost = streamInfo(), 0
            while ARGV[4 + lost] and not retains(ARGV[4 + lost]) do lost = lost + 1 end
            local saved = redis.call('HMGET', KEYS[2], 'trimmed', 'start')
            local start, deleted = saved[2] or '0-0', info.added - info.length
            if deleted > tonumber(saved[1] or 0) then
              start = info.firstId or 'end'
            elseif deleted == 0 or (info.firstId and isBefore(info.firstId, start)) then
              start = deleted == 0 and '0-0' or info.firstId
            end
            local entries, from, maxCount, bytesLeft, step = {}, ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), 2
            while #entries < maxCount and bytesLeft > 0 do
              local page, bytes = redis.call('XRANGE', KEYS[1], from, '+', 'COUNT', step), 0
              for _, entry in ipairs(page) do
                entries[#entries + 1] = entry
                for _, field in ipairs(entry[2]) do bytes = bytes + #field end
              end
              if #page < step then break end
              bytesLeft, from = bytesLeft - bytes, '(' .. page[#page][1]
              step = math.max(1, math.min(32, math.floor(bytesLeft * step / (bytes + 1))))
            end
            return {start, anchorOf(info), entries, deleted, lost}
            """;

    /** Prefers to delete whole nodes of the stream, which is cheapest for Redis and limits how long the script blocks it. */
    private static final String TRIM_SCRIPT = """
            local count = redis.call('XTRIM', KEYS[1], 'MINID', '~', ARGV[1], 'LIMIT', 1000)
            if count == 0 then count = redis.call('XTRIM', KEYS[1], 'MINID', '=', ARGV[1]) end
            if count > 0 then
              local first = redis.call('XRANGE', KEYS[1], '-', ARGV[1], 'COUNT', 1)[1]
              redis.call('HINCRBY', KEYS[2], 'trimmed', count)
              redis.call('HSET', KEYS[2], 'start', first and first[1] or ARGV[1])
            end
            return {count}
            """;

    private static final String BUS_FIELD_PREFIX = "bus:";

    private final RedisConnections redis;
    private final String name;
    private final List<String> keys;
    private final RedisReplicas replicas;
    private final String appendScript;
    private volatile boolean replicated = true;

    RedisStream(RedisConnections redis, String name, RedisReplicas replicas) {
        this.redis = redis;
        this.name = name;
        this.keys = List.of(name, companionHash(name));
        this.replicas = replicas;
        this.appendScript = replicas.counting(APPEND_SCRIPT);
    }

    String name() {
        return name;
    }

    static String companionHash(String stream) {
        return companionKey("serai", stream);
    }

    /** Returns the name of a key that belongs to the stream. The braces put that key into the stream's hash slot in a cluster. */
    static String companionKey(String prefix, String stream) {
        return prefix + ":" + (stream.contains("{") ? stream : "{" + stream + "}");
    }

    void createIfMissing() {
        redis.eval(RedisConnections.ALLOW_OOM + CREATE_SCRIPT + "return {}", keys, List.of());
    }

    /** Records that a bus keeps its state beside this stream. */
    void registerBus(String bus) {
        redis.eval(
                RedisConnections.ALLOW_OOM + "redis.call('HSET', KEYS[2], ARGV[1], '') return {}",
                keys,
                List.of(BUS_FIELD_PREFIX + bus));
    }

    List<String> buses() {
        return redis.eval("return redis.call('HKEYS', KEYS[2])", keys, List.of()).stream()
                .map(RedisConnections::text)
                .filter(field -> field.startsWith(BUS_FIELD_PREFIX))
                .map(field -> field.substring(BUS_FIELD_PREFIX.length()))
                .toList();
    }

    boolean wasCreatedBySerai() {
        return evalNumber("return {redis.call('HEXISTS', KEYS[2], 'created')}") == 1;
    }

    long bytes() {
        return evalNumber("return {redis.call('MEMORY', 'USAGE', KEYS[1], 'SAMPLES', 200) or 0}");
    }

    Appended append(RedisConnections.WriteSession session, List<byte[]> events, RedisAnchor previous) {
        List<Object> arguments = new ArrayList<>(events);
        arguments.add(previous);
        List<?> reply = session.write(appendScript, keys, arguments);
        return new Appended(RedisAnchor.parse(RedisConnections.text(reply.get(0))), (Long) reply.get(1) == 1);
    }

    /** Brings the saved number of replicas up to date, as every write does. */
    void countReplicas() {
        replicated = replicas.count(redis, keys) > 0;
    }

    /** Returns whether a write had to wait for replicas at the last {@link #countReplicas}. */
    boolean isReplicated() {
        return replicated;
    }

    /**
     * Waits until the replicas have all that the server has now, and returns whether that continues the anchor's history.
     *
     * @throws RedisReplicas.UnconfirmedException if too few confirm it, as on a server that is no longer the primary
     */
    boolean confirm(RedisAnchor anchor) {
        return (Long) redis.evalConfirmed(
                                RedisConnections.ALLOW_OOM + replicas.counting(CONFIRM_SCRIPT), keys, List.of(anchor))
                        .get(0)
                == 1;
    }

    Slice read(Position from, int maxRecords, int maxBytes, List<RedisAnchor> anchors) {
        List<Object> arguments = new ArrayList<>(List.of(RedisEntries.id(from), maxRecords, maxBytes));
        arguments.addAll(anchors);
        List<?> reply = redis.eval(READ_SCRIPT, keys, arguments);
        RedisAnchor tail = RedisAnchor.parse(RedisConnections.text(reply.get(1)));
        String start = RedisConnections.text(reply.get(0));
        return new Slice(
                start.equals("end") ? tail.end() : RedisEntries.position(start).min(tail.end()),
                tail,
                (Long) reply.get(3),
                Math.toIntExact((Long) reply.get(4)),
                ((List<?>) reply.get(2))
                        .stream()
                                .map(entry -> RedisEntries.toLogRecord((List<?>) entry))
                                .toList());
    }

    /** Returns the stream's start and end, without any records. */
    Slice bounds() {
        return compareWith(List.of());
    }

    /** Returns the stream's bounds, and how many of the anchors, which start with the newest, it has lost. */
    Slice compareWith(List<RedisAnchor> anchors) {
        return read(Position.of(0), 0, 0, anchors);
    }

    /** Waits for an entry from the position on. A script cannot block, and XREAD cannot limit the bytes that it returns. */
    @SuppressWarnings("unchecked")
    void awaitEntry(Position from, Duration wait) {
        String after = RedisEntries.id(RedisEntries.plus(from, -1));
        // Jedis's own XREAD turns the socket's time-out off, and would wait for a frozen server for ever.
        redis.call(
                name,
                connection -> Optional.ofNullable(
                        connection instanceof JedisConnection
                                ? connection.execute(
                                        "XREAD",
                                        Stream.of("COUNT", 1, "BLOCK", wait.toMillis(), "STREAMS", name, after)
                                                .map(RedisConnections::bytes)
                                                .toArray(byte[][]::new))
                                : connection
                                        .streamCommands()
                                        .xRead(
                                                StreamReadOptions.empty()
                                                        .count(1)
                                                        .block(wait),
                                                StreamOffset.create(
                                                        RedisConnections.bytes(name), ReadOffset.from(after)))));
    }

    boolean trim(Position before) {
        return evalNumber(TRIM_SCRIPT, RedisEntries.id(before)) > 0;
    }

    private long evalNumber(String script, Object... arguments) {
        return (Long) redis.eval(script, keys, List.of(arguments)).get(0);
    }
}
