package dev.serai.engine.nats;

import io.nats.client.Connection;
import io.nats.client.JetStreamApiException;
import io.nats.client.api.AccountStatistics;
import io.nats.client.api.AccountTier;
import java.io.IOException;
import java.util.Set;
import java.util.stream.Stream;

/** Chooses the size limit of a new stream or bucket, in an account that requires {@code max_bytes}. */
final class AccountLimits {
    @FunctionalInterface
    interface Creation<T> {
        /** Creates the stream or bucket. {@code maxBytes} is -1 for no limit. */
        T create(long maxBytes) throws IOException, JetStreamApiException;
    }

    private static final int MAX_BYTES_REQUIRED_CODE = 10113;

    /** The size exceeds the account's storage, the server's storage, or the account's limit for one stream. */
    private static final Set<Integer> TOO_LARGE_CODES = Set.of(10002, 10047, 10122);

    private static final long MIN_BYTES = 1 << 20;

    private AccountLimits() {}

    /**
     * Creates a stream without a size limit if the account allows that. Otherwise the limit is at most {@code preferredBytes}
     * and a quarter of the account's storage, divided among the partitions, and is halved until the server accepts it. Other streams may have reserved
     * storage, which servers before 2.10 do not report.
     */
    static <T> T createWithin(Connection connection, long preferredBytes, int partitions, Creation<T> creation)
            throws IOException, JetStreamApiException {
        try {
            return creation.create(-1);
        } catch (JetStreamApiException e) {
            if (e.getApiErrorCode() != MAX_BYTES_REQUIRED_CODE) {
                throw e;
            }
        }
        for (long bytes = Math.min(preferredBytes, storage(connection) / 4) / partitions; ; bytes /= 2) {
            try {
                return creation.create(bytes);
            } catch (JetStreamApiException e) {
                if (!TOO_LARGE_CODES.contains(e.getApiErrorCode()) || bytes / 2 < MIN_BYTES) {
                    throw e;
                }
            }
        }
    }

    /** Returns the account's limit on file storage. An account with tiers has one for each number of replicas. */
    private static long storage(Connection connection) throws IOException, JetStreamApiException {
        AccountStatistics account = NatsConnection.management(connection).getAccountStatistics();
        return Stream.concat(
                        Stream.of(account.getLimits()),
                        account.getTiers().values().stream().map(AccountTier::getLimits))
                .mapToLong(limits -> limits.getMaxStorage())
                .filter(bytes -> bytes > 0)
                .min()
                .orElse(Long.MAX_VALUE);
    }
}
