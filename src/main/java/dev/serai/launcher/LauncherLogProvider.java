package dev.serai.launcher;

import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;
import org.slf4j.simple.SimpleLoggerFactory;
import org.slf4j.simple.SimpleServiceProvider;

/**
 * The launcher's SLF4J provider: slf4j-simple, with JSON lines if {@code serai.log.format} asks for them. The start script names it. It has
 * no service file, which would force it on host applications.
 */
public final class LauncherLogProvider extends SimpleServiceProvider {
    private final ILoggerFactory loggers = !ProcessSettings.logsJson()
            ? new SimpleLoggerFactory()
            : new SimpleLoggerFactory() {
                @Override
                protected Logger createLogger(String name) {
                    return new JsonLogger(name);
                }
            };

    @Override
    public ILoggerFactory getLoggerFactory() {
        return loggers;
    }
}
