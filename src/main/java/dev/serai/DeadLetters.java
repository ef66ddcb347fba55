package dev.serai;

import static java.util.Objects.requireNonNullElse;

import dev.serai.admin.DeadLetterAdmin;
import dev.serai.admin.DeadLetterRepair;
import dev.serai.admin.DeadLetterSelection;
import dev.serai.admin.ParsedDeadLetter;
import dev.serai.admin.RepairJob;
import dev.serai.camel.BusServices;
import dev.serai.deadletter.DeadLetter;
import dev.serai.publish.HandlerRepair;
import dev.serai.runtime.RunningBus;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A selection of dead letters. A method that narrows the selection returns a copy, and replaces an earlier call of the same method. Listing and repairing each scan the queue once. */
public final class DeadLetters {
    /**
     * One dead letter.
     *
     * @param subscription null if the failure concerns no single subscription
     * @param reason such as {@code rejected} or {@code retries-exhausted}
     * @param event null for a record that cannot be decoded as an event
     */
    public record Entry(
            String id,
            @Nullable String subscription,
            String reason,
            String detail,
            int attempts,
            Instant time,
            @Nullable SeraiEvent event) {}

    /**
     * One page of dead letters.
     *
     * @param next the cursor for {@link DeadLetters#page} that gives the next page, or null on the last page
     * @param incomplete why the scan may have missed dead letters, or null
     */
    public record Page(
            List<Entry> entries,
            @Nullable String next,
            @Nullable String incomplete) {}

    /** The number of dead letters of one subscription that have one reason. {@code subscription} is null for those that name none. */
    public record Total(@Nullable String subscription, String reason, long count, Instant oldest, Instant newest) {}

    /** {@code items} has the largest first. If {@code incomplete} is not null, it says why the counts may be too low. */
    public record Totals(List<Total> items, @Nullable String incomplete) {}

    private final JavaPublisher publisher;
    private final Codecs codecs;
    private final String namespace;
    private final Map<String, String> parameters;

    DeadLetters(JavaPublisher publisher, Codecs codecs, String namespace, Map<String, String> parameters) {
        this.publisher = publisher;
        this.codecs = codecs;
        this.namespace = namespace;
        this.parameters = parameters;
    }

    public DeadLetters subscription(String name) {
        return select("subscription", name);
    }

    public DeadLetters reason(String reason) {
        return select("reason", reason);
    }

    /** Selects by the event's type. A trailing {@code *} makes a prefix. */
    public DeadLetters type(String type) {
        return select("type", type);
    }

    /** Selects by the event's source. A trailing {@code *} makes a prefix. */
    public DeadLetters source(String source) {
        return select("source", source);
    }

    /** Selects by the event's subject. A trailing {@code *} makes a prefix. */
    public DeadLetters subject(String subject) {
        return select("subject", subject);
    }

    /** Selects by the event's exact id. */
    public DeadLetters eventId(String id) {
        return select("eventId", id);
    }

    /** Selects by the event's key, or by the key of a record that is not an event. A {@code *} at either end stands for any text. */
    public DeadLetters key(String key) {
        return select("key", key);
    }

    /** Selects as {@link EventSearch#text} does. */
    public DeadLetters text(String text) {
        return select("text", text);
    }

    /** Selects as {@link EventSearch#sql} does. */
    public DeadLetters sql(String condition) {
        return select("sql", condition);
    }

    /** Selects as {@link EventSearch#jq} does. */
    public DeadLetters jq(String condition) {
        return select("jq", condition);
    }

    /** Selects as {@link EventSearch#filter} does. */
    public DeadLetters filter(String yaml) {
        return select("filter", yaml);
    }

    /** Selects the dead letters that were made at or after this time. */
    public DeadLetters since(Instant time) {
        return select("since", time.toString());
    }

    /** Selects the dead letters that were made before this time. */
    public DeadLetters until(Instant time) {
        return select("until", time.toString());
    }

    /**
     * Returns at most {@code limit} of the selected dead letters, the oldest of them first.
     *
     * @throws SeraiException of the kind {@code UNAVAILABLE} if fewer were found while SQS hides some dead letters, as it does during a repair,
     *     and of the kind {@code INVALID} if none was found and a condition has failed
     */
    public List<Entry> list(int limit) {
        DeadLetterAdmin admin = admin();
        return SeraiException.from(() -> admin.read(selection(), limit)).items().stream()
                .map(this::toEntry)
                .toList();
    }

    /** Returns the oldest selected dead letters if the cursor is null, and otherwise those after the cursor's page. On SQS each page reads the whole queue. */
    public Page page(int limit, @Nullable String cursor) {
        DeadLetterAdmin admin = admin();
        DeadLetterAdmin.Page<Entry> page = SeraiException.from(() ->
                admin.list(selection(), limit, requireNonNullElse(cursor, DeadLetterAdmin.FIRST_PAGE), this::toEntry));
        return new Page(page.items(), page.next(), page.whyIncomplete());
    }

    /** Counts the selected dead letters by subscription and reason. */
    public Totals totals() {
        DeadLetterAdmin admin = admin();
        DeadLetterAdmin.Totals totals = SeraiException.from(() -> admin.totals(selection()));
        return new Totals(
                totals.items().stream()
                        .map(total -> new Total(
                                total.subscription(),
                                total.reason().label(),
                                total.count(),
                                total.oldest(),
                                total.newest()))
                        .toList(),
                totals.whyIncomplete());
    }

    /** Does what {@link #repair()} does, on a thread of the bus. The API and the command line can see and cancel the repair. */
    public Repair startRepair() {
        RunningBus bus = publisher.running();
        return new Repair(SeraiException.from(() -> bus.repairs()
                .start(new RepairJob.Request(namespace, "the Java API", true, repairOptions(true), () -> null))));
    }

    /** Sends the event of each dead letter to its own subscription again. */
    public RepairReport repair() {
        return repair(admin(), null);
    }

    /**
     * Passes the event of each dead letter through the routes to the handler, one at a time on this thread. The subscription need not run in this process. A
     * dead letter is deleted once the handler has returned. If the handler throws or asks for a retry, a new dead letter is stored first.
     */
    public RepairReport repair(Handler handler) {
        RunningBus bus = publisher.running();
        BusServices services = bus.services();
        HandlerRepair repair = new HandlerRepair(
                services.producers().dispatch(),
                bus.admin().delivery(),
                event -> new Delivery(event, codecs, publisher).run(handler.asAsync()),
                services.clock());
        return repair(admin(), repair::repair);
    }

    private RepairReport repair(DeadLetterAdmin admin, DeadLetterRepair.@Nullable RepairHandler handler) {
        DeadLetterRepair.Result result = SeraiException.from(
                () -> new DeadLetterRepair(admin, repairOptions(handler == null), handler, progress -> {}).run());
        return RepairReport.of(result.counts(), result.coverage().whyIncomplete());
    }

    private DeadLetterRepair.Options repairOptions(boolean needsSubscription) {
        String subscription = parameters.get("subscription");
        if (needsSubscription && subscription != null) {
            // This throws if the subscription is not active.
            publisher.running().admin().subscription(namespace, subscription);
        }
        return new DeadLetterRepair.Options(selection(), null, false, false);
    }

    private Entry toEntry(ParsedDeadLetter parsed) {
        DeadLetter deadLetter = parsed.deadLetter();
        return new Entry(
                parsed.id(),
                deadLetter.subscription(),
                deadLetter.failure().reason().label(),
                deadLetter.failure().detail(),
                deadLetter.failure().attempts(),
                deadLetter.time(),
                parsed.event() == null ? null : new SeraiEvent(parsed.event(), codecs, deadLetter.time()));
    }

    private DeadLetterAdmin admin() {
        return new DeadLetterAdmin(
                publisher.running().admin(),
                namespace,
                true,
                () -> Thread.currentThread().isInterrupted());
    }

    private DeadLetterSelection selection() {
        return DeadLetterSelection.parse(parameters::get, Instant.now());
    }

    private DeadLetters select(String parameter, String value) {
        Map<String, String> narrowed = new HashMap<>(parameters);
        narrowed.put(parameter, value);
        return new DeadLetters(publisher, codecs, namespace, narrowed);
    }
}
