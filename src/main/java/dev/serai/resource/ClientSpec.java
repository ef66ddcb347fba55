package dev.serai.resource;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who may call the listener, in the resource's namespace.
 *
 * @param sources of the events that it may publish, in which a trailing {@code *} makes a prefix; any, if null
 * @param anonymous whether it stands for callers without a token
 */
public record ClientSpec(
        @Nullable String token,
        @Default("[publish]") List<Role> roles,
        @Nullable List<String> sources,
        @Default("false") boolean anonymous) {
    /** An admin has every role. */
    public enum Role {
        PUBLISH,
        READ,
        SUBSCRIBE,
        ADMIN
    }

    @Override
    public String toString() {
        return roles.toString();
    }
}
