package dev.serai.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.delivery.SubscriptionCondition;
import dev.serai.delivery.SubscriptionStatus;
import dev.serai.engine.Log;
import dev.serai.engine.StateStore;
import dev.serai.engine.local.LocalLog;
import dev.serai.state.InstanceRoster;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What instances tell each other through a state store. */
class InstanceReportTest {
    private static final Instant TIME = Instant.parse("2027-01-04T04:20:08Z");

    @TempDir
    Path folder;

    private Log log;
    private long seconds;

    @BeforeEach
    void open() {
        log = new LocalLog(folder, "serai", "main", Clock.systemUTC());
    }

    @AfterEach
    void close() {
        log.close();
    }

    @Test
    void aStoredInstanceFallsSilentAndIsRemovedAndItsSlotIsReused() throws IOException {
        Properties fixture = new Properties();
        fixture.load(new StringReader(Files.readString(Path.of("src/test/formats/instances-1/state.properties"))));
        fixture.forEach((key, value) -> log.state()
                .write(Map.of(
                        (String) key,
                        new StateStore.Entry(
                                StateStore.Entry.decode((String) value).value(), 0))));
        InstanceRoster roster = roster("new", TIME);
        InstanceRoster.Peer old = roster.others().get(0);
        assertThat(old.silent()).isFalse();
        assertThat(old.member().partitions()).isEqualTo(Map.of("main", 4));
        assertThat(InstanceReport.parse("old", roster.readReport(old.member()))
                        .of("default/billing")
                        .state())
                .isEqualTo(SubscriptionStatus.State.FAILING);

        seconds = 10;
        roster.renew(Map.of());
        assertThat(roster.others()).singleElement().returns(true, InstanceRoster.Peer::silent);

        seconds = 60;
        roster.renew(Map.of());
        assertThat(roster.others()).isEmpty();

        roster("third", TIME).renew(Map.of());
        InstanceRoster.Member third = roster.others().get(0).member();
        assertThat(third.slot()).isZero();
        assertThat(InstanceReport.parse("third", roster.readReport(third)).of("default/billing"))
                .isNull();
    }

    @Test
    void anInstanceWhoseClockIsBehindCountsOnceItRenews() {
        InstanceRoster behind = roster("behind", TIME.minusSeconds(3600));
        InstanceRoster roster = roster("new", TIME);
        behind.renew(Map.of());
        roster.renew(Map.of());
        behind.renew(Map.of());

        assertThat(roster.others()).singleElement().returns(false, InstanceRoster.Peer::silent);
    }

    @Test
    void aReportOfTenThousandSubscriptionsIsBoundedAndLeavesOutOnlyRareConditions() {
        Map<String, SubscriptionCondition> conditions = IntStream.range(0, 10_000)
                .boxed()
                .collect(Collectors.toMap(
                        n -> "default/" + n,
                        n -> n < 5000
                                ? new SubscriptionCondition(SubscriptionStatus.State.DELIVERING, TIME, null, null)
                                : new SubscriptionCondition(
                                        SubscriptionStatus.State.FAILING, TIME, "é".repeat(300) + n, null)));

        String text = InstanceReport.format("one", conditions);

        assertThat(text.getBytes(UTF_8).length).isLessThanOrEqualTo(InstanceReport.MAX_BYTES);
        InstanceReport report = InstanceReport.parse("one", new StateStore.Entry(text, 1));
        conditions.forEach((key, condition) ->
                assertThat(report.of(key)).isIn(condition, condition.reason() == null ? condition : null));
    }

    private InstanceRoster roster(String name, Instant time) {
        return new InstanceRoster(
                log::state, name, Clock.fixed(time, ZoneOffset.UTC), () -> TimeUnit.SECONDS.toNanos(seconds));
    }
}
