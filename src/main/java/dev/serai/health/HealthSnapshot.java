package dev.serai.health;

import java.util.Map;

/**
 * The health of a bus's parts at one moment.
 *
 * @param engines by name, including the local engine of a bus that declares none
 * @param feeds by {@code NAMESPACE/NAME}
 * @param deadLetterQueue the declared queue, or else the store's table
 */
public record HealthSnapshot(Map<String, Health> engines, Map<String, Health> feeds, Health deadLetterQueue) {}
