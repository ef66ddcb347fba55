package dev.serai.engine;

import java.math.BigInteger;

/**
 * A place in a partition: a record, and the index of an event within it. Record numbers rise but may have gaps, and
 * some brokers' do not fit 64 bits.
 */
public record Position(BigInteger record, int index) implements Comparable<Position> {
    /** The end of a partition that takes no more records. No broker's numbers have as many digits. */
    public static final Position SEALED = new Position(BigInteger.TEN.pow(130), 0);

    private static final int AFTER = Integer.MAX_VALUE;

    public static Position of(long record) {
        return new Position(BigInteger.valueOf(record), 0);
    }

    public static Position parse(String text) {
        if (text.equals("end")) {
            return SEALED;
        }
        if (text.endsWith("+")) {
            return new Position(new BigInteger(text.substring(0, text.length() - 1)), AFTER);
        }
        int dot = text.indexOf('.');
        return dot < 0
                ? new Position(new BigInteger(text), 0)
                : new Position(new BigInteger(text.substring(0, dot)), Integer.parseInt(text.substring(dot + 1)));
    }

    /** The record's number, for an engine whose numbers fit. */
    public long offset() {
        return record.longValueExact();
    }

    public Position at(int otherIndex) {
        return otherIndex == index ? this : new Position(record, otherIndex);
    }

    /** Past every event of this record, for an engine that cannot tell which number comes next. */
    public Position afterRecord() {
        return at(AFTER);
    }

    public boolean isBefore(Position other) {
        return compareTo(other) < 0;
    }

    public Position min(Position other) {
        return isBefore(other) ? this : other;
    }

    public Position max(Position other) {
        return isBefore(other) ? other : this;
    }

    @Override
    public int compareTo(Position other) {
        int order = record.compareTo(other.record);
        return order != 0 ? order : Integer.compare(index, other.index);
    }

    @Override
    public String toString() {
        return equals(SEALED) ? "end" : record + (index == 0 ? "" : index == AFTER ? "+" : "." + index);
    }
}
