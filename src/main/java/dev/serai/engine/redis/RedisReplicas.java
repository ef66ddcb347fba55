package dev.serai.engine.redis;

import static java.util.Objects.requireNonNull;

import dev.serai.engine.Log;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisConnection;

/**
 * Decides how many replicas must confirm a write, and waits for them.
 *
 * <p>By default every replica must, because Sentinel and a cluster may promote any of them. In a planned failover the old primary takes
 * writes for about ten more seconds, and to it the promoted replica looks like one that has failed. The connected replicas are therefore
 * not enough. Their number is kept in Redis, where a new instance finds it too. It rises with the first write that sees a replica, falls
 * only after a failover would have ended, and never falls below one.
 *
 * @param configured the number that the user has set, or null to count the replicas
 */
record RedisReplicas(@Nullable Integer configured) {
    /** Reports that too few replicas confirmed a write in time. */
    static final class UnconfirmedException extends IllegalStateException {
        private static final long serialVersionUID = 1;

        private UnconfirmedException(long confirmed, long required) {
            super(
                    confirmed + " of " + required
                            + " Redis replicas confirmed the write; to accept fewer, set minReplicas on the Engine or in the subscriber's address");
        }
    }

    static final RedisReplicas NONE = new RedisReplicas(0);

    private static final Duration WAIT_TIMEOUT = Log.TIMEOUT.dividedBy(5);

    /**
     * Sets {@code required}, with the help of the hash that is the script's last key. A replica that is still loading its first copy has
     * the offset 0, and one that is frozen has a growing lag, in seconds. A promoted server, whose former replication id is the saved
     * one, does not wait for itself. The wait starts again whenever a replica leaves, because Sentinel moves them one at a time.
     */
    private static final String COUNT_SCRIPT = """
            local required = 0
            do
              local info, hash, online = redis.pcall('INFO', 'replication'), KEYS[#KEYS], 0
              if type(info) ~= 'string' then
                return redis.error_reply('ERR Serai cannot count the replicas; allow INFO, or set minReplicas')
              end
              for lag in info:gmatch('state=online,offset=[1-9]%d*,lag=(%d+)') do
                online = online + 1
                if tonumber(lag) < 2 then required = required + 1 end
              end
              local saved = redis.call('HMGET', hash, 'replicas', 'replicasSeen', 'replicasMissingSince')
              if saved[1] or required > 0 then
                local known, since = tonumber(saved[1] or 0), 0
                local seen = (info:match('master_replid:(%x+)') or '') .. ' ' .. online
                if saved[2] and saved[2]:match('%x*') == info:match('master_replid2:(%x+)') then known = known - 1 end
                required = math.max(1, required)
                if required < known then
                  local now = tonumber(redis.call('TIME')[1])
                  since = seen == saved[2] and saved[3] ~= '0' and tonumber(saved[3]) or now
                  if now - since < 12 then required = known else since = 0 end
                end
                if tostring(required) ~= saved[1] or seen ~= saved[2] or tostring(since) ~= saved[3] then
                  redis.call('HSET', hash, 'replicas', required, 'replicasSeen', seen, 'replicasMissingSince', since)
                end
              end
            end
            """;

    /** Returns a script whose reply has the number of replicas that must confirm it, and then the reply of {@code body}. */
    String counting(String body) {
        return (configured == null ? COUNT_SCRIPT : "local required = " + configured + "\n") + "local function run()\n"
                + body + "\nend\nreturn {required, run()}";
    }

    /** Returns how many replicas must confirm a write now, and brings the number that is saved in the last key up to date. */
    long count(RedisConnections redis, List<String> keys) {
        return configured != null
                ? configured
                : (Long) redis.eval(RedisConnections.ALLOW_OOM + counting(""), keys, List.of())
                        .get(0);
    }

    /** Throws unless that many replicas confirm, in time, everything that was written on this connection. */
    static void await(RedisConnection connection, long required) {
        if (required == 0) {
            return;
        }
        if (connection instanceof RedisClusterConnection) {
            throw new IllegalStateException(
                    "this connectionFactory cannot wait for the replicas of one cluster node; use cluster=true in its place, or set minReplicas to 0");
        }
        long confirmed = (Long) requireNonNull(connection.execute(
                "WAIT", RedisConnections.bytes(required), RedisConnections.bytes(WAIT_TIMEOUT.toMillis())));
        if (confirmed < required) {
            throw new UnconfirmedException(confirmed, required);
        }
    }

    /** Returns why a failover of a stream's primary, whose {@code INFO} this is, could lose what the primary has confirmed. */
    Optional<String> warning(String stream, Properties info) {
        int connected = Integer.parseInt(info.getProperty("connected_slaves", "0"));
        if (configured != null && configured < connected) {
            return Optional.of("The stream " + stream + " has " + connected
                    + (connected == 1 ? " replica" : " replicas") + ", and minReplicas is " + configured
                    + ", so a failover can lose acknowledged events. Remove minReplicas from the Engine.");
        }
        return connected == 0 && "1".equals(info.getProperty("cluster_enabled"))
                ? Optional.of("The cluster node that has the stream " + stream
                        + " has no replica. Give it two with CLUSTER REPLICATE.")
                : Optional.empty();
    }
}
