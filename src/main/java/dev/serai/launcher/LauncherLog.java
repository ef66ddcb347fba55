package dev.serai.launcher;

import dev.serai.json.SafeText;
import dev.serai.runtime.Setting;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/** Brings into the launcher's log what would otherwise go to standard error in a format of its own. */
public final class LauncherLog {
    private LauncherLog() {}

    /** Leaves nothing but JSON in the output if the setting asks for that. Throws an {@link IllegalArgumentException} for an unknown format. */
    public static void applyFormat() {
        if (ProcessSettings.logsJson()) {
            includeJavaLogging();
            Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> LoggerFactory.getLogger(LauncherLog.class)
                    .error("The thread {} has failed", thread.getName(), failure));
        } else if (!ProcessSettings.logFormat().equalsIgnoreCase("text")) {
            throw new IllegalArgumentException(
                    Setting.LOG_FORMAT + " must be text or json, not " + SafeText.quote(ProcessSettings.logFormat()));
        }
    }

    /** Takes over the output of {@code java.util.logging}, which OpenTelemetry and some clients use. */
    public static void includeJavaLogging() {
        SLF4JBridgeHandler.removeHandlersForRootLogger();
        SLF4JBridgeHandler.install();
    }
}
