package dev.serai.engine.redis;

import dev.serai.engine.LogRecord;
import dev.serai.engine.Position;
import java.util.List;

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
     */
    record Slice(Position start, Position end, long deletedCount, List<LogRecord> records) {}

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
            return {}
            """;

    private static final String APPEND_SCRIPT = CREATE_SCRIPT + ADD_SCRIPT;

    /** XRANGE limits only the count, so the script asks for few entries at first, and then for as many as are likely to fit. */
    private static final String READ_SCRIPT = """
            if redis.call('EXISTS', KEYS[1]) == 0 then return {'0-0', '0-0', {}, 0} end
            local info, list = {}, redis.call('XINFO', 'STREAM', KEYS[1])
            for i = 1, #list, 2 do info[list[i]] = list[i + 1] end
            local saved = redis.call('HMGET', KEYS[2], 'trimmed', 'start')
            local start, deleted = saved[2] or '0-0', (info['entries-added'] or 0) - info['length']
            if deleted > tonumber(saved[1] or 0) then
              start = info['length'] > 0 and info['first-entry'][1] or 'end'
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
            return {start, info['last-generated-id'], entries, deleted}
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

    RedisStream(RedisConnections redis, String name) {
        this.redis = redis;
        this.name = name;
        this.keys = List.of(name, companionKey("serai"));
    }

    String name() {
        return name;
    }

    String companionHash() {
        return keys.get(1);
    }

    /** Returns the name of a key that belongs to the stream. The braces put that key into the stream's hash slot in a cluster. */
    String companionKey(String prefix) {
        return prefix + ":" + (name.contains("{") ? name : "{" + name + "}");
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

    void append(RedisConnections.WriteSession session, List<byte[]> events, int replicas) {
        session.write(APPEND_SCRIPT, keys, events, replicas);
    }

    Slice read(Position from, int maxRecords, int maxBytes) {
        List<Object> reply = redis.eval(READ_SCRIPT, keys, List.of(RedisEntries.id(from), maxRecords, maxBytes));
        Position end = RedisEntries.plus(RedisEntries.position(RedisConnections.text(reply.get(1))), 1);
        String start = RedisConnections.text(reply.get(0));
        return new Slice(
                start.equals("end") ? end : RedisEntries.position(start).min(end),
                end,
                (Long) reply.get(3),
                ((List<?>) reply.get(2))
                        .stream()
                                .map(entry -> RedisEntries.toLogRecord((List<?>) entry))
                                .toList());
    }

    /** Returns the stream's start and end, without any records. */
    Slice bounds() {
        return read(Position.of(0), 0, 0);
    }

    boolean trim(Position before) {
        return evalNumber(TRIM_SCRIPT, RedisEntries.id(before)) > 0;
    }

    private long evalNumber(String script, Object... arguments) {
        return (Long) redis.eval(script, keys, List.of(arguments)).get(0);
    }
}
