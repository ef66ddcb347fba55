package dev.serai.camel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.serai.deadletter.DeadLetter;
import dev.serai.deadletter.Doomed;
import dev.serai.delivery.Reading;
import dev.serai.event.Event;
import dev.serai.feed.FeedRoutes;
import dev.serai.resource.EndpointUri;
import java.net.URLEncoder;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.apache.camel.AsyncProducer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.support.DefaultConsumer;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/**
 * {@code serai:feed:NAME}: a fresh exchange for each record of the feed. Its options are set on the feed's own endpoint,
 * and one that starts with {@code default.} only where the feed's address has none of that name.
 */
final class FeedConsumer extends DefaultConsumer {
    private static final String DEFAULT = "default.";

    private final Bus bus;
    private final String feed;
    private final Map<String, Object> options;
    private @Nullable Routes routes;

    FeedConsumer(Endpoint endpoint, Processor processor, Bus bus, String feed, Map<String, Object> options) {
        super(endpoint, processor);
        this.bus = bus;
        this.feed = feed;
        this.options = options;
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        routes = new Routes();
        bus.startFeeding(feed, this::withOptions, routes);
    }

    @Override
    protected void doStop() throws Exception {
        bus.stopFeeding(feed);
        if (routes != null) {
            routes.publish.close();
            ServiceHelper.stopService(routes.deadLetters);
        }
        super.doStop();
    }

    private EndpointUri withOptions(EndpointUri address) {
        EndpointUri uri = address;
        for (Map.Entry<String, Object> option : options.entrySet()) {
            String name = option.getKey();
            String value = URLEncoder.encode(String.valueOf(option.getValue()), UTF_8);
            uri = name.startsWith(DEFAULT)
                    ? uri.withDefault(name.substring(DEFAULT.length()), value)
                    : uri.with(name, value);
        }
        return uri;
    }

    private static final class Letter implements Doomed {
        private final DeadLetter letter;
        private volatile boolean stored;

        Letter(DeadLetter letter) {
            this.letter = letter;
        }

        @Override
        public DeadLetter letter(@Nullable Throwable fault) {
            return letter;
        }

        @Override
        public void markStored() {
            stored = true;
        }
    }

    private final class Routes implements FeedRoutes {
        private final ReadingRoute own = new ReadingRoute(getEndpoint(), getAsyncProcessor());
        private final PublishRoute publish = new PublishRoute(getEndpoint().getCamelContext());
        private final AsyncProducer deadLetters =
                DeadLetterChannel.producer(getEndpoint().getCamelContext());

        Routes() throws Exception {}

        @Override
        public @Nullable Throwable process(Reading reading) {
            return own.process(reading);
        }

        @Override
        public void publish(Event event, String namespace, Executor thread, Consumer<@Nullable Throwable> done) {
            publish.publishFromFeed(event, namespace, thread, done);
        }

        @Override
        public void store(DeadLetter deadLetter, Consumer<@Nullable Throwable> done) {
            Letter letter = new Letter(deadLetter);
            Exchange exchange = getEndpoint().createExchange();
            Exchanges.start(exchange, letter, null);
            deadLetters.process(
                    exchange,
                    sync -> done.accept(
                            letter.stored
                                    ? null
                                    : requireNonNullElse(
                                            Exchanges.fault(exchange),
                                            new IllegalStateException(
                                                    "the dead-letter route ended before serai:store"))));
        }

        @Override
        public boolean isNotRunning(Throwable failure) {
            return ReadingRoute.isNotRunning(failure);
        }
    }
}
