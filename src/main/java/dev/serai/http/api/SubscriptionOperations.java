package dev.serai.http.api;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.serai.admin.SubscriptionCommands;
import dev.serai.config.compile.StartPosition;
import dev.serai.config.compile.Subscription;
import dev.serai.config.model.ClientSpec;
import dev.serai.http.ListenerContext;
import dev.serai.state.RecordCount;
import dev.serai.state.SubscriptionFault;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The commands on a subscription. Each command answers with the subscription, and a skip or a rewind adds a {@code result}. */
record SubscriptionOperations(ListenerContext bus) {
    /** Returns the result to report, or null if there is none. */
    @FunctionalInterface
    private interface Command {
        @Nullable
        ObjectNode run(SubscriptionCommands commands, ApiCall call);
    }

    List<ApiOperation> all() {
        return List.of(
                operation("pause", "Stops calling the subscriber", List.of(), (commands, call) -> {
                    commands.pause();
                    return null;
                }),
                operation(
                        "resume",
                        "Continues after a pause or at the event that halted the subscription, and clears its fault",
                        List.of(),
                        (commands, call) -> {
                            commands.resume();
                            return null;
                        }),
                operation(
                        "skip",
                        "Drops the event that halted the subscription, or with the parameter to, the backlog",
                        List.of(
                                QueryParameter.text(
                                        "event",
                                        "The id or origin of the halted event. The skip is refused if the subscription has halted at another event"),
                                QueryParameter.time("to", "Drops the backlog up to this point, or with end all of it"),
                                QueryParameter.ZONE,
                                QueryParameter.flag(
                                        "dryRun", "With to, only counts the records that would be dropped")),
                        this::skip),
                operation(
                        "rewind",
                        "Moves the subscription back, and never forward",
                        List.of(
                                QueryParameter.time("since", "The point to move back to"),
                                QueryParameter.time(
                                        "until",
                                        "Sends only the events before this point again, and then continues where the subscription stood"),
                                QueryParameter.flag("dryRun", "Only counts the records that would be read again"),
                                QueryParameter.ZONE,
                                QueryParameter.integer(
                                        "offset",
                                        "0 for the start, or the offset of a record in a log with one partition")),
                        this::rewind));
    }

    private ApiOperation operation(String verb, String summary, List<QueryParameter> parameters, Command command) {
        return new ApiOperation(
                OperationSpec.of(
                                verb + "Subscription",
                                HttpMethod.POST,
                                ResourceOperations.PATH + "subscriptions/{name}/" + verb,
                                ClientSpec.Role.SUBSCRIBE,
                                summary)
                        .query(parameters)
                        .returnsJson(200, "The subscription after the command", "SubscriptionCommandResponse"),
                call -> call.reply(200, run(command, call)));
    }

    private ObjectNode run(Command command, ApiCall call) {
        Subscription subscription = bus.admin().subscription(call.namespace(), call.pathParameter("name"));
        ObjectNode result = command.run(new SubscriptionCommands(bus.admin(), subscription), call);
        ObjectNode resource = new ResourceOperations(bus).named(ResourceOperations.SUBSCRIPTION, call);
        return result == null ? resource : resource.set("result", result);
    }

    private ObjectNode rewind(SubscriptionCommands commands, ApiCall call) {
        StartPosition since = rewindTarget(call);
        StartPosition.Since until = call.query("until") == null ? null : time(call, "until");
        if (until != null
                && since instanceof StartPosition.Since start
                && !start.time().isBefore(until.time())) {
            throw new IllegalArgumentException("until must be later than since");
        }
        boolean dryRun = call.flag("dryRun");
        return ResourceJson.positionChanges(commands.rewind(since, until, dryRun), count -> {
            if (until != null) {
                return (dryRun ? "This would send " : "Sending ") + count
                        + " again. The subscription then continues where it stood.";
            }
            return (dryRun ? "This would move back by " : "Moved back by ")
                    + count
                    + (count.equals(RecordCount.ZERO)
                            ? ", because the subscription was not past that point. Its backlog is kept."
                            : ".");
        });
    }

    private ObjectNode skip(SubscriptionCommands commands, ApiCall call) {
        String to = call.query("to");
        String event = call.query("event");
        boolean dryRun = call.flag("dryRun");
        if (to == null ? dryRun : event != null) {
            throw new IllegalArgumentException("a skip takes either event, or to with an optional dryRun");
        }
        if (to == null) {
            SubscriptionFault skipped = commands.skipEvent(event);
            return JsonNodeFactory.instance
                    .objectNode()
                    .put("message", "Skipped the event at " + skipped.origin() + ".")
                    .put("origin", skipped.origin())
                    .put("eventId", skipped.eventId());
        }
        return ResourceJson.positionChanges(
                commands.skipTo(
                        to.strip().equalsIgnoreCase("end") ? StartPosition.NEW_EVENTS : time(call, "to"), dryRun),
                count -> (dryRun ? "This would skip " : "Skipped ") + count + ".");
    }

    private StartPosition.Since time(ApiCall call, String parameter) {
        return new StartPosition.Since(
                requireNonNull(call.time(parameter, bus.admin().clock().instant())));
    }

    private StartPosition rewindTarget(ApiCall call) {
        String since = call.query("since");
        String offset = call.query("offset");
        if (since != null && offset == null) {
            return time(call, "since");
        }
        if (since != null || offset == null || !offset.matches("-1|\\d{1,18}")) {
            throw new IllegalArgumentException("a rewind takes either since, or an offset of 0 or more");
        }
        return new StartPosition.Offset(Long.parseLong(offset));
    }
}
