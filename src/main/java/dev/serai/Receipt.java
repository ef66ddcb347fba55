package dev.serai;

/** What became of a dispatch. */
public record Receipt(String topic, String source, String idempotencyKey, Receipt.Status status) {
    /** How the event was made safe. */
    public enum Status {
        /** An engine has stored it. */
        ENQUEUED,
        /** No engine could, and each subscription has it delivered or dead-lettered. */
        DELIVERED_INLINE
    }
}
