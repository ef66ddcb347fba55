package dev.serai.state;

/** What delivery has observed in one partition, for the partition's {@link SettlementLog}. */
public sealed interface SettlementNote {
    /** The outcomes in the range cannot be inferred for one serial, or for {@link #ALL_SERIALS}. */
    record Gap(EvidenceGap cause, long serial, PositionRange range) implements SettlementNote {
        public static final long ALL_SERIALS = 0;

        /** Returns a gap that covers both, which have the same cause. */
        public Gap span(Gap other) {
            return new Gap(cause, serial == other.serial ? serial : ALL_SERIALS, range.span(other.range));
        }
    }

    /** The run record whose absence made the gap has been stored. */
    record GapClosed(Gap gap) implements SettlementNote {}

    /** A cursor has switched to another filter. The records {@code inFlight} may meet either filter. */
    record FilterChanged(long serial, PositionRange inFlight) implements SettlementNote {}

    /** A cursor has closed. It has settled everything before {@code unsettled}, and may have sent any event in that range. */
    record CursorClosed(long serial, PositionRange unsettled) implements SettlementNote {}
}
