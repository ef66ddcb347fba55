package dev.serai.chaos;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.serai.testing.Events;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Asks the instances to explain a sample of the events, during the faults and after them, and holds the answers against the history. */
final class ExplainChecker implements AutoCloseable {
    /**
     * @param deliveredBefore whether the subscriber had the event when the question was asked
     * @param deliveredAfter whether it had the event when the answer came
     * @param idle whether the bus had settled everything
     */
    record Answer(
            History.Expectation subscription,
            int id,
            String outcome,
            String reason,
            boolean deliveredBefore,
            boolean deliveredAfter,
            boolean idle) {
        boolean isTrue(boolean deadLettered) {
            boolean filterChanges = subscription.idMultiple() == 0;
            boolean matches = !filterChanges && id % subscription.idMultiple() == 0;
            return switch (outcome) {
                case "delivered" -> deliveredAfter;
                case "dead-lettered" -> deadLettered;
                case "repeated" -> deliveredAfter || deadLettered;
                case "filtered-out" -> !deliveredBefore && !matches;
                case "waiting", "retrying" -> !idle && (matches || filterChanges);
                default -> outcome.equals("unknown");
            };
        }
    }

    private static final int RECENT_EVENTS = 5000;

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final List<Answer> answers = new CopyOnWriteArrayList<>();
    private final History history;
    private final List<URI> instances;
    private final Random random;
    private final Future<?> sampling;

    ExplainChecker(History history, List<URI> instances, Random random) {
        this.history = history;
        this.instances = instances;
        this.random = random;
        this.sampling = thread.scheduleWithFixedDelay(() -> ask(false), 1, 2, SECONDS);
    }

    /** Asks about more events, now that the bus is idle, and adds the false answers to the findings. */
    void check(int furtherEvents, Findings findings) throws InterruptedException, ExecutionException {
        if (!sampling.cancel(false)) {
            sampling.get();
        }
        thread.submit(() -> IntStream.range(0, furtherEvents).forEach(n -> ask(true)))
                .get();
        for (Answer answer : answers) {
            if (history.requestOf(answer.id()).discarded) {
                continue;
            }
            findings.explanations++;
            if (answer.outcome().equals("unknown")) {
                findings.unknownExplanations++;
                System.out.println("  unknown: " + answer);
            }
            if (!answer.isTrue(history.wasDeadLettered(answer.subscription().name(), answer.id()))) {
                findings.add(Findings.Breach.FALSE_EXPLANATION, answer.toString());
            }
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    /** A third of the questions are about recent events, and some about events that are dead-lettered. */
    private void ask(boolean idle) {
        int sent = history.sent();
        if (sent == 0) {
            return;
        }
        int chosen = random.nextInt(random.nextInt(3) == 0 ? Math.max(0, sent - RECENT_EVENTS) : 0, sent);
        int id = chosen
                - chosen
                        % List.of(1, Resources.TENTH, Subscriber.POISON_ID_MULTIPLE)
                                .get(random.nextInt(3));
        History.Request request = history.requestOf(id);
        if (request.outcome != History.Outcome.ACKNOWLEDGED) {
            return;
        }
        Map<String, History.Expectation> subscriptions = Resources.EXPECTATIONS.stream()
                .collect(Collectors.toMap(History.Expectation::name, Function.identity()));
        List<String> deliveredBefore = subscriptions.keySet().stream()
                .filter(name -> history.wasDelivered(name, id))
                .toList();
        for (JsonNode entry : explain(request, id).path("subscriptions")) {
            String name = entry.path("subscription").asText();
            if (subscriptions.containsKey(name)) {
                answers.add(new Answer(
                        subscriptions.get(name),
                        id,
                        entry.path("outcome").asText(),
                        entry.path("reason").asText(),
                        deliveredBefore.contains(name),
                        history.wasDelivered(name, id),
                        idle));
            }
        }
    }

    /** An instance that is down, or cut off from its engine or store, gives no answer. */
    private JsonNode explain(History.Request request, int id) {
        URI question = instances
                .get(random.nextInt(instances.size()))
                .resolve("/api/events/explain?id=" + id + "&since=" + request.sentAt.minusMillis(100) + "&until="
                        + request.endedAt.plusMillis(100));
        try {
            return Events.tree(client.send(
                            HttpRequest.newBuilder(question)
                                    .header("Authorization", "Bearer " + Resources.token(request.namespace))
                                    .timeout(Duration.ofSeconds(10))
                                    .build(),
                            HttpResponse.BodyHandlers.ofString())
                    .body());
        } catch (IOException e) {
            return MissingNode.getInstance();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
