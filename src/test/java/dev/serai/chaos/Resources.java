package dev.serai.chaos;

import dev.serai.testing.Yamls;
import java.util.List;
import java.util.Random;

/** The resources of a campaign's bus, in their original form and after an edit. */
final class Resources {
    static final String MAIN_NAMESPACE = "default";
    static final String OTHER_NAMESPACE = "other";
    /** The subscription whose subscriber always fails some events, so that they are dead-lettered. */
    static final String FAILING = "picky";

    /** The subscription that gets every event of the main namespace. */
    static final String ALL = "all";

    /** The subscription whose filter every edit changes. */
    static final String EDITED = "edited";

    static final String REWOUND = "rewound";
    /** The subscription that exists only after an edit. Its events are not checked. */
    static final String EXTRA = "extra";
    /** Events whose id is a multiple of this number have the type {@code tenth}. */
    static final int TENTH = 10;

    static final List<History.Expectation> EXPECTATIONS = List.of(
            new History.Expectation(ALL, MAIN_NAMESPACE, 1, false),
            new History.Expectation("batch", MAIN_NAMESPACE, 1, false),
            new History.Expectation(FAILING, MAIN_NAMESPACE, TENTH, false),
            new History.Expectation(EDITED, MAIN_NAMESPACE, 0, false),
            new History.Expectation(REWOUND, MAIN_NAMESPACE, TENTH, true),
            new History.Expectation(OTHER_NAMESPACE, OTHER_NAMESPACE, 1, false));

    private static final String DELIVERY_POLICY =
            "timeout: 2s, retryPolicy: {backoffDuration: {type: constant, period: 100ms}, circuitBreaker: {breakAfter: 10, breakDuration: 500ms}}";

    private final String unchanging;
    private final Subscriber subscriber;

    Resources(String engine, String deadLetterQueueUri, Subscriber subscriber) {
        this.subscriber = subscriber;
        unchanging = engine
                + Yamls.resource("DeadLetterQueue", "default", "uri: '" + deadLetterQueueUri + "'")
                + client(MAIN_NAMESPACE)
                + client(OTHER_NAMESPACE)
                + subscription(FAILING, "types: [tenth], deduplicate: true", "")
                + subscription(REWOUND, "types: [tenth]", "")
                + subscription(OTHER_NAMESPACE + ", namespace: " + OTHER_NAMESPACE, "", "");
    }

    static String token(String namespace) {
        return "the-token-of-" + namespace;
    }

    String original() {
        return unchanging
                + subscription(ALL, "", "")
                + subscription("batch", "", "mode: batch")
                + subscription(EDITED, "types: [tenth]", "");
    }

    /** Returns the resources with two subscriptions changed and one added. Another subscription is either changed or left out, at random. */
    String edited(Random random) {
        return unchanging
                + subscription(ALL, "concurrency: " + random.nextInt(2, 64), "")
                + subscription(EDITED, "filters: [{suffix: {id: '" + random.nextInt(TENTH) + "'}}]", "")
                + subscription(EXTRA, "types: [tenth], ordering: none", "")
                + (random.nextBoolean() ? "" : subscription("batch", "", ""));
    }

    private String subscription(String metadata, String spec, String subscriberFields) {
        return Yamls.subscription(
                metadata, subscriber.url(metadata.split(",", 2)[0]), spec, DELIVERY_POLICY + ", " + subscriberFields);
    }

    private static String client(String namespace) {
        return Yamls.resource(
                "Client", "producer, namespace: " + namespace, "token: " + token(namespace) + ", roles: [admin]");
    }
}
