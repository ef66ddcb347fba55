package dev.serai.cli;

import static java.util.Objects.requireNonNullElse;

import dev.serai.config.store.InvalidResourcesException;
import dev.serai.json.SafeText;
import dev.serai.launcher.ProcessSettings;
import org.slf4j.LoggerFactory;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The {@code serai} command. It exits with 0 on success, with 1 after it has explained a failure, and with 2 on wrong usage. */
@Command(
        name = "serai",
        description = "A CloudEvents event bus on Apache Camel.",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        versionProvider = Main.Version.class,
        subcommands = {
            RunCommand.class,
            LintCommand.class,
            PublishCommand.class,
            FindCommand.class,
            TailCommand.class,
            ExplainCommand.class,
            DlqCommand.class,
            RunsCommand.class,
            PositionsCommand.class
        })
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        System.exit(commandLine().execute(arguments));
    }

    public static CommandLine commandLine() {
        CommandLine serai = new CommandLine(new Main());
        CommandLine.getCommandMethods(ResourceCommands.class, null).forEach(serai::addSubcommand);
        return serai.addSubcommand("completion", new AutoComplete.GenerateCompletion())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    LoggerFactory.getLogger(Main.class).debug("The command failed", failure);
                    if (command.getCommand() instanceof RunCommand && ProcessSettings.logsJson()) {
                        LoggerFactory.getLogger(Main.class).error("Serai cannot start: {}", explain(failure));
                    } else {
                        command.getErr().println("serai: " + explain(failure));
                    }
                    return 1;
                });
    }

    /** Returns the failure as one safe line, except that the findings about invalid resources keep their own lines. */
    private static String explain(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof InvalidResourcesException) {
                return String.valueOf(cause.getMessage());
            }
        }
        return failure instanceof ApiClient.RefusedException
                ? SafeText.of(String.valueOf(failure.getMessage()), Output.MAX_LINE_LENGTH)
                : SafeText.of(failure);
    }

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "Serai " + requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(unpackaged)")
            };
        }
    }
}
