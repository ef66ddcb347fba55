package dev.serai.engine;

/** The engine's own retention has deleted records that were asked for. */
public final class PositionGoneException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Position earliest;

    public PositionGoneException(Position earliest) {
        super("the records before " + earliest + " have been deleted");
        this.earliest = earliest;
    }

    public Position earliest() {
        return earliest;
    }
}
