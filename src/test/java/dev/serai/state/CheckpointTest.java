package dev.serai.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.engine.Position;
import dev.serai.engine.StateStore;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CheckpointTest {
    @Test
    void aCheckpointOfVersion2IsReadAndWrittenUnchanged() throws IOException {
        String stored = Files.readString(Path.of("src/test/formats/checkpoint-2/checkpoint.json"))
                .strip();

        Checkpoint checkpoint = parse(stored);

        assertThat(checkpoint.get(1)).isEqualTo(CursorCheckpoint.at(Position.of(8812)));
        assertThat(checkpoint.get(5))
                .isEqualTo(new CursorCheckpoint(
                        Position.of(8812),
                        List.of(
                                new CursorCheckpoint.Unsettled(Position.of(77), CursorCheckpoint.hash("order-1")),
                                new CursorCheckpoint.Unsettled(Position.of(82).at(2), CursorCheckpoint.NO_KEY),
                                new CursorCheckpoint.Unsettled(Position.of(100), CursorCheckpoint.hash("größe")))));
        assertThat(checkpoint.history()).isEqualTo("q1Sh-9_ISia_zwGINzRvyQ 8812 3@0 5@77");
        assertThat(checkpoint.format()).isEqualTo(stored);
    }

    @Test
    void aCheckpointOfVersion1ResumesAtItsPosition() {
        assertThat(parse("{\"format\":1,\"epoch\":7,\"positions\":{\"77\":\"4\"}}")
                        .get(4))
                .isEqualTo(CursorCheckpoint.at(Position.of(77)));
    }

    @Test
    void listsThatAreTooLongEndEarlyAndNeverPassAnUnsettledEvent() {
        Checkpoint checkpoint = new Checkpoint(1, new HashMap<>(), new HashMap<>(), null, new SettlementLog());
        LongStream.range(0, 20).forEach(serial -> checkpoint.put(serial, stuck(serial, serial == 0 ? 10 : 10_000)));

        String stored = checkpoint.format();

        assertThat(stored.length()).isBetween(290_000, 310_000);
        assertThat(parse(stored).get(0)).isEqualTo(stuck(0, 10));
        assertThat(LongStream.range(1, 20)).allSatisfy(serial -> {
            CursorCheckpoint read = parse(stored).get(serial);
            List<CursorCheckpoint.Unsettled> all = stuck(serial, 10_000).unsettled();
            assertThat(read.unsettled())
                    .isNotEmpty()
                    .isEqualTo(all.subList(0, read.unsettled().size()));
            assertThat(read.next()).isEqualTo(all.get(read.unsettled().size()).from());
        });
    }

    @Test
    void afterTheLogHasDeletedItsStartAKeyResumesThereAndADeletedEventIsDropped() {
        CursorCheckpoint saved = new CursorCheckpoint(
                Position.of(9),
                List.of(
                        new CursorCheckpoint.Unsettled(Position.of(1), 42),
                        new CursorCheckpoint.Unsettled(Position.of(2), CursorCheckpoint.NO_KEY)));

        assertThat(saved.notBefore(Position.of(5)))
                .isEqualTo(new CursorCheckpoint(
                        Position.of(9), List.of(new CursorCheckpoint.Unsettled(Position.of(5), 42))));
        assertThat(saved.notBefore(Position.of(12))).isEqualTo(CursorCheckpoint.at(Position.of(12)));
    }

    @Test
    void aTruncationMovesLaterPositionsBackAndDropsTheUnsettledEventsAfterIt() {
        Checkpoint checkpoint = parse("""
                {"format":1,"positions":{"3":"1","5":"2","20":"3"},"unsettled":[{"serials":"2","next":"20","events":"5:a,5,2:b"}]}""");

        checkpoint.truncate(Position.of(10));

        assertThat(checkpoint.format()).endsWith("""
                "positions":{"3":"1","5":"2","10":"3"},"unsettled":[{"serials":"2","next":"10","events":"5:a"}]}""");
    }

    /** The positions are as long as Kinesis's. */
    private static CursorCheckpoint stuck(long serial, int keys) {
        return new CursorCheckpoint(
                Position.SEALED,
                IntStream.range(0, keys)
                        .mapToObj(n -> new CursorCheckpoint.Unsettled(
                                new Position(
                                        BigInteger.TEN
                                                .pow(55)
                                                .add(BigInteger.TEN.pow(24).multiply(BigInteger.valueOf(serial + n))),
                                        0),
                                CursorCheckpoint.hash("k" + n)))
                        .toList());
    }

    private static Checkpoint parse(String text) {
        return Checkpoint.parse("key", new StateStore.Entry(text, 1));
    }
}
