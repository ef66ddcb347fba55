package dev.serai.engine.redis;

import dev.serai.engine.StateStore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Keeps state in the fields of one Redis hash. */
final class RedisStateStore implements StateStore {
    private static final String READ_SCRIPT = """
            local found = {}
            for _, key in ipairs(redis.call('HKEYS', KEYS[1])) do
              if key:sub(1, #ARGV[1]) == ARGV[1] then found[#found + 1] = {key, redis.call('HGET', KEYS[1], key)} end
            end
            return found
            """;

    private static final String WRITE_SCRIPT = """
            local written = {}
            for i = 1, #ARGV, 3 do
              if (redis.call('HGET', KEYS[1], ARGV[i]) or '0'):match('^%d+') == ARGV[i + 1] then
                redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 2])
                written[#written + 1] = ARGV[i]
              end
            end
            return written
            """;

    private final RedisConnections redis;
    private final String hash;
    private final String replicasHash;
    private final RedisReplicas replicas;

    RedisStateStore(RedisConnections redis, String hash, String replicasHash, RedisReplicas replicas) {
        this.replicasHash = replicasHash;
        this.redis = redis;
        this.hash = hash;
        this.replicas = replicas;
    }

    @Override
    public Map<String, Entry> read(String prefix) {
        return redis.eval(READ_SCRIPT, List.of(hash), List.of(prefix)).stream()
                .map(field -> (List<?>) field)
                .collect(Collectors.toMap(
                        field -> RedisConnections.text(field.get(0)),
                        field -> Entry.decode(RedisConnections.text(field.get(1)))));
    }

    @Override
    public Entry get(String key) {
        return redis.call(
                        hash,
                        connection -> Optional.ofNullable(connection
                                .hashCommands()
                                .hGet(RedisConnections.bytes(hash), RedisConnections.bytes(key))))
                .map(value -> Entry.decode(RedisConnections.text(value)))
                .orElse(Entry.ABSENT);
    }

    /** Works on a full server too, because only a newer checkpoint lets Serai trim the stream. */
    @Override
    public Set<String> write(Map<String, Entry> entries) {
        List<Object> arguments = new ArrayList<>();
        entries.forEach((key, entry) -> Collections.addAll(
                arguments, key, entry.version(), entry.withNextVersion().encode()));
        return redis
                .evalConfirmed(
                        RedisConnections.ALLOW_OOM + replicas.counting(WRITE_SCRIPT),
                        List.of(hash, replicasHash),
                        arguments)
                .stream()
                .map(RedisConnections::text)
                .collect(Collectors.toSet());
    }
}
