package dev.serai.chaos;

import dev.serai.testing.Yamls;
import java.util.List;
import java.util.Random;

/** The resources of a campaign's bus, as they are at first and after an edit. */
final class Resources {
    static final String MAIN = "default";
    static final String OTHER = "other";
    static final String PICKY = "picky";
    static final String REWOUND = "rewound";
    static final String EXTRA = "extra";
    static final int TENTH = 10;

    static final List<History.Interest> INTERESTS = List.of(
            new History.Interest("all", MAIN, 1, false),
            new History.Interest("batch", MAIN, 1, false),
            new History.Interest(PICKY, MAIN, TENTH, false),
            new History.Interest(REWOUND, MAIN, TENTH, true),
            new History.Interest(OTHER, OTHER, 1, false));

    private static final String POLICY =
            "timeout: 2s, retryPolicy: {backoffDuration: {type: constant, period: 100ms}, circuitBreaker: {breakAfter: 10, breakDuration: 500ms}}";

    private final String fixed;
    private final Subscriber subscriber;

    Resources(String engine, String deadLetters, Subscriber subscriber) {
        this.subscriber = subscriber;
        fixed = engine
                + Yamls.resource("DeadLetterQueue", "default", "uri: '" + deadLetters + "'")
                + client(MAIN)
                + client(OTHER)
                + subscription(PICKY, "types: [tenth], deduplicate: true", "")
                + subscription(REWOUND, "types: [tenth]", "")
                + subscription(OTHER + ", namespace: " + OTHER, "", "");
    }

    static String token(String namespace) {
        return "the-token-of-" + namespace;
    }

    String original() {
        return fixed + subscription("all", "", "") + subscription("batch", "", "mode: batch");
    }

    /** One subscription is changed, one is new, and one may be missing for a while. */
    String edited(Random random) {
        return fixed
                + subscription("all", "concurrency: " + random.nextInt(2, 64), "")
                + subscription(EXTRA, "types: [tenth], ordering: none", "")
                + (random.nextBoolean() ? "" : subscription("batch", "", ""));
    }

    private String subscription(String metadata, String spec, String more) {
        return Yamls.subscription(metadata, subscriber.url(metadata.split(",", 2)[0]), spec, POLICY + ", " + more);
    }

    private static String client(String namespace) {
        return Yamls.resource(
                "Client", "producer, namespace: " + namespace, "token: " + token(namespace) + ", roles: [admin]");
    }
}
