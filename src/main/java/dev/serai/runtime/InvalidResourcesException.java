package dev.serai.runtime;

import dev.serai.resource.Finding;
import java.util.List;
import java.util.stream.Collectors;

/** The resource files have errors. The message lists every finding, one to a line. */
public final class InvalidResourcesException extends RuntimeException {
    private static final long serialVersionUID = 1;

    InvalidResourcesException(List<Finding> findings) {
        super(findings.stream()
                .map(Finding::toString)
                .collect(Collectors.joining("\n", "the resources have errors:\n", "")));
    }
}
