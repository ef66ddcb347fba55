package dev.serai.camel;

import dev.serai.event.Excerpt;
import dev.serai.resource.ResourceFiles;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.support.DefaultAsyncProducer;
import org.apache.camel.support.DefaultComponent;
import org.apache.camel.support.DefaultEndpoint;
import org.jspecify.annotations.Nullable;

/** {@code serai:STEP} for a step of the bus's routes, and {@code serai:engine:NAME}, {@code serai:feed:NAME} or {@code serai:lanes} for their starts. */
public final class SeraiComponent extends DefaultComponent {
    public static final String SCHEME = "serai";

    private static final String ENGINE = "engine:";
    private static final String FEED = "feed:";
    private static final String PUBLISH = "publish";
    private static final String LANES = "lanes";

    private final Bus bus;
    private final Map<String, Step> steps;

    public SeraiComponent(Bus bus) {
        this.bus = bus;
        this.steps = new Steps(bus).byName();
    }

    @Override
    protected Endpoint createEndpoint(String uri, String name, Map<String, Object> parameters) {
        Step step = name.equals(PUBLISH)
                ? publish(getAndRemoveParameter(parameters, "namespace", String.class))
                : steps.get(name);
        if (step == null && !name.equals(LANES) && !name.startsWith(ENGINE) && !name.startsWith(FEED)) {
            throw new IllegalArgumentException(
                    "there is no such step; the steps are publish and " + new TreeSet<>(steps.keySet()));
        }
        Map<String, Object> options = name.startsWith(FEED) ? new TreeMap<>(parameters) : Map.of();
        parameters.keySet().removeAll(options.keySet());
        return new SeraiEndpoint(uri, name, step, options);
    }

    private Step publish(@Nullable String namespace) {
        if (namespace != null && !ResourceFiles.isName(namespace)) {
            throw new IllegalArgumentException(Excerpt.quote(namespace) + " cannot be the name of a namespace");
        }
        return new PublishSteps(bus).publish(namespace);
    }

    private final class SeraiEndpoint extends DefaultEndpoint {
        private final String name;
        private final @Nullable Step step;
        private final Map<String, Object> options;

        SeraiEndpoint(String uri, String name, @Nullable Step step, Map<String, Object> options) {
            super(uri, SeraiComponent.this);
            this.name = name;
            this.step = step;
            this.options = options;
        }

        @Override
        public boolean isRemote() {
            return false;
        }

        @Override
        public Producer createProducer() {
            Step work = step;
            if (work == null) {
                throw new IllegalArgumentException("serai:" + name + " can only start a route");
            }
            return new DefaultAsyncProducer(this) {
                @Override
                public boolean process(Exchange exchange, AsyncCallback callback) {
                    try {
                        if (work.run(exchange, callback) == Step.Progress.CALLS_BACK) {
                            return false;
                        }
                    } catch (RuntimeException e) {
                        exchange.setException(e);
                    }
                    callback.done(true);
                    return true;
                }
            };
        }

        @Override
        public Consumer createConsumer(Processor processor) throws Exception {
            if (step != null) {
                throw new IllegalArgumentException("serai:" + name + " is a step, and cannot start a route");
            }
            Consumer consumer = name.equals(LANES)
                    ? new LanesConsumer(this, processor, bus)
                    : name.startsWith(FEED)
                            ? new FeedConsumer(this, processor, bus, name.substring(FEED.length()), options)
                            : new EngineConsumer(this, processor, bus, name.substring(ENGINE.length()));
            configureConsumer(consumer);
            return consumer;
        }
    }
}
