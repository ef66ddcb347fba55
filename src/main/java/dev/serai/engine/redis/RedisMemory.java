package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.TrimmableLog;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;

/** Derives from each server's {@code maxmemory} how large a log's streams on that server may grow. Thread-safe. */
final class RedisMemory {
    /** The rest is left for client buffers, for the state, and for the appends between two measurements. */
    private static final double STREAM_SHARE = 0.75;

    private static final long REFUSAL_MEMORY_NANOS = Duration.ofMinutes(1).toNanos();

    /** Returns an empty text if the user may not run INFO. */
    private static final String INFO_SCRIPT = """
            local info = redis.pcall('INFO', 'server', 'memory')
            return {type(info) == 'string' and info or ''}
            """;

    private final RedisConnections redis;

    /** The {@link System#nanoTime} of the last refusal, by the stream's name. */
    private final Map<String, Long> refusedAt = new ConcurrentHashMap<>();

    RedisMemory(RedisConnections redis) {
        this.redis = redis;
    }

    /** Records that the stream's server has refused a write for lack of memory. */
    void recordRefusal(RedisStream stream) {
        refusedAt.put(stream.name(), System.nanoTime());
    }

    /** Returns one limit for each server that has some of the streams. */
    List<TrimmableLog.SizeLimit> capacities(List<RedisStream> streams) {
        Map<RedisStream, Properties> infos = streams.stream().collect(Collectors.toMap(stream -> stream, this::info));
        return streams.stream()
                .collect(Collectors.groupingBy(
                        stream -> requireNonNull(infos.get(stream)).getProperty("run_id", "")))
                .values()
                .stream()
                .map(onServer -> new TrimmableLog.SizeLimit(
                        onServer.stream().map(RedisStream::name).collect(Collectors.toSet()),
                        capacity(onServer, requireNonNull(infos.get(onServer.get(0))))))
                .toList();
    }

    private Properties info(RedisStream stream) {
        Properties info = new Properties();
        RedisConnections.text(redis.eval(INFO_SCRIPT, List.of(stream.name()), List.of())
                        .get(0))
                .lines()
                .map(line -> line.split(":", 2))
                .filter(field -> field.length == 2)
                .forEach(field -> info.setProperty(field[0], field[1]));
        return info;
    }

    /** Returns a share of the memory that other keys leave, so that several logs on one server together stay below its limit. */
    private long capacity(List<RedisStream> streams, Properties info) {
        LongSupplier bytes =
                () -> streams.stream().mapToLong(RedisStream::bytes).sum();
        boolean refusing = streams.stream()
                .map(stream -> refusedAt.get(stream.name()))
                .anyMatch(time -> time != null && System.nanoTime() - time < REFUSAL_MEMORY_NANOS);
        long limit = number(info, "maxmemory");
        if (limit == 0) {
            // Where the limit is hidden, a refusal is the only sign of it. This capacity starts trimming, but refuses
            // nothing.
            return refusing ? (long) (1.05 * (double) bytes.getAsLong()) : Long.MAX_VALUE;
        }
        long room = bytes.getAsLong() + limit - number(info, "used_memory") + number(info, "mem_not_counted_for_evict");
        // A server that is also a cache is always full, and evicts other keys for as long as it takes writes.
        boolean evicts = !refusing && !"noeviction".equals(info.getProperty("maxmemory_policy"));
        return (long) (STREAM_SHARE * (double) Math.max(room, evicts ? limit / 2 : 0));
    }

    private static long number(Properties info, String name) {
        return Long.parseLong(info.getProperty(name, "0"));
    }
}
