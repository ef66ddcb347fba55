package dev.serai.delivery;

import dev.serai.engine.Position;
import org.jspecify.annotations.Nullable;

/**
 * Where one follower stands in a partition that is being claimed.
 *
 * @param barred whether it must first finish the partition's ancestors
 * @param loss what has become of its position, if the log no longer has that
 */
record Seat(
        String key,
        long serial,
        Position position,
        boolean barred,
        @Nullable String loss) {}
