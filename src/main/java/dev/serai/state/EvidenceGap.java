package dev.serai.state;

/** Why the filters and run records may not show what became of the events in a range. The names are part of the stored format. */
public enum EvidenceGap {
    STEP(
            "the dispatch route has left out, changed or refused this event or one near it, so its filter does not show the outcome"),
    UNRECORDED("the run record of this event or one near it could not be stored, so the event may have a dead letter"),
    NOT_KEPT(
            "the engine no longer keeps, or an earlier version of Serai did not keep, how the events of that time were handled");

    final String explanation;

    EvidenceGap(String explanation) {
        this.explanation = explanation;
    }
}
