package dev.serai.launcher;

import org.slf4j.bridge.SLF4JBridgeHandler;

/** Brings into the launcher's log what would otherwise go to standard error in a format of its own. */
public final class LauncherLog {
    private LauncherLog() {}

    /** Takes over the output of {@code java.util.logging}, which OpenTelemetry and some clients use. */
    public static void includeJavaLogging() {
        SLF4JBridgeHandler.removeHandlersForRootLogger();
        SLF4JBridgeHandler.install();
    }
}
