package dev.serai.testing;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** A launcher with one part for each {@link Incident}. All parts work until {@link #causeAll} breaks them together. */
public final class IncidentBus implements AutoCloseable {
    /** Something that on-call staff must learn of, with the resource whose status shows it and the shipped alert that fires. */
    public enum Incident {
        DEAD_SUBSCRIBER(
                "subscriptions/dead",
                "delivering",
                "circuit-open",
                "SeraiSubscriberUnavailable",
                "subscription='dead'"),
        FAILING_SUBSCRIBER(
                "subscriptions/failing", "delivering", "failing", "SeraiSubscriberFailing", "subscription='failing'"),
        HANGING_SUBSCRIBER(
                "subscriptions/hanging", "delivering", "failing", "SeraiSubscriberFailing", "subscription='hanging'"),
        LOST_BROKER("engines/broker", "available", "unavailable", "SeraiEngineUnavailable", "engine='broker'"),
        BROKEN_FEED("feeds/nats", "available", "unavailable", "SeraiFeedUnavailable", "feed='nats'"),
        BROKEN_QUEUE_FEED("feeds/sqs", "available", "unavailable", "SeraiFeedUnavailable", "feed='sqs'"),
        ABSENT_SQS(
                "deadletterqueues/main",
                "available",
                "unavailable",
                "SeraiDeadLetterQueueUnavailable",
                "state='unavailable'"),
        FULL_LOG("engines/small", "available", "full", "SeraiEngineFull", "engine='small'");

        private final String resource;
        public final String stateBefore;
        public final String state;
        public final String alert;

        /** A PromQL matcher for a label of the alert. */
        public final String alertLabel;

        Incident(String resource, String stateBefore, String state, String alert, String alertLabel) {
            this.resource = resource;
            this.stateBefore = stateBefore;
            this.state = state;
            this.alert = alert;
            this.alertLabel = alertLabel;
        }
    }

    private final RecordingSubscriber dead = new RecordingSubscriber();
    private final RecordingSubscriber live = new RecordingSubscriber();
    private final CompletableFuture<Integer> closing = new CompletableFuture<>();
    private final TcpProxy nats = new TcpProxy(NatsServer.shared().port());
    private final TcpProxy sqs = new TcpProxy(SqsServer.shared().port());
    private final URI url;
    private final ChildProcess bus;

    public IncidentBus(Path folder) throws IOException {
        String servers = "?servers=127.0.0.1:" + nats.port();
        String queue = Servers.uniqueName("feed");
        SqsServer.shared().client().createQueue(request -> request.queueName(queue));
        Path config = Yamls.write(
                folder.resolve("config"),
                Yamls.resource("Engine", "main", "uri: local")
                        + Yamls.resource("Engine", "small", "uri: local, types: [large], maxBytes: 1000000")
                        + Yamls.resource(
                                "Engine",
                                "broker",
                                "uri: 'nats:" + NatsServer.shared().createLog(1) + servers + "', types: [remote]")
                        + Yamls.resource("Feed", "nats", "uri: 'nats:" + Servers.uniqueName("feed") + servers + "'")
                        + Yamls.resource("Feed", "sqs", "uri: '" + SqsServer.uri(queue, sqs.port()) + "'")
                        + Yamls.resource(
                                "DeadLetterQueue",
                                "main",
                                "uri: '" + SqsServer.uri(Servers.uniqueName("letters"), sqs.port()) + "'")
                        + Yamls.subscription("dead", dead.url("/"), "types: [small]", "")
                        // With this many attempts no dead letter is stored, so only the probe can find SQS absent.
                        + Yamls.subscription(
                                "failing", live.url("/failing"), "types: [small]", "retryPolicy: {maxAttempts: 1000}")
                        + Yamls.subscription("hanging", live.url("/hanging"), "types: [small]", "")
                        + Yamls.subscription("paused", live.url("/paused"), "types: [large], paused: true", ""));
        int port = ChildProcess.freePort();
        url = URI.create("http://127.0.0.1:" + port);
        bus = ChildProcess.bus(folder, config, port, Map.of()).awaitOutput("is ready");
    }

    public URI url() {
        return url;
    }

    public JsonNode status(Incident incident) {
        return Events.tree(Publishers.get(url.resolve("/api/resources/v1/" + incident.resource))
                        .body())
                .path("status");
    }

    /** The connections to the servers hang, which is harder to notice than a refusal. */
    public void causeAll() {
        nats.stall();
        sqs.stall();
        dead.down();
        live.answer(call -> call.path().equals("/failing") ? 400 : closing.join());
        Publishers.publish(
                url,
                Events.batch(IntStream.range(0, 20)
                        .mapToObj(n -> Events.structured("s" + n, "small", "'subject':'" + n + "'"))
                        .toArray(String[]::new)));
        Publishers.publish(
                url,
                Events.batch(IntStream.range(0, 3)
                        .mapToObj(n -> Events.structured("l" + n, "large", "'data':'" + "x".repeat(400_000) + "'"))
                        .toArray(String[]::new)));
    }

    @Override
    public void close() throws IOException {
        try (dead;
                live;
                nats;
                sqs;
                bus) {
            closing.complete(204);
        }
    }
}
