package dev.serai.state;

/** What delivery has observed in one partition, for the partition's {@link SettlementLog}. */
public sealed interface SettlementNote {
    /** The outcomes in the range cannot be inferred. */
    record Gap(EvidenceGap cause, PositionRange range) implements SettlementNote {
        /** Returns a gap that covers both, which have the same cause. */
        public Gap span(Gap other) {
            return new Gap(cause, range.span(other.range));
        }
    }

    /** A cursor has switched to another filter. The records {@code inFlight} may meet either filter. */
    record FilterChanged(long serial, PositionRange inFlight) implements SettlementNote {}

    /** A cursor has closed. It has settled everything before {@code unsettled}, and may have sent any event in that range. */
    record CursorClosed(long serial, PositionRange unsettled) implements SettlementNote {}
}
