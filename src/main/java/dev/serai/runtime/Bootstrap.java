package dev.serai.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.serai.camel.DeadLetterChannel;
import dev.serai.camel.SeraiComponent;
import dev.serai.http.Listener;
import java.net.URI;
import java.time.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.CamelContext;
import org.apache.camel.CamelContextAware;
import org.apache.camel.ExtendedStartupListener;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.support.LifecycleStrategySupport;
import org.jspecify.annotations.Nullable;

/** The bean that {@code routes/serai.yaml} declares. It runs one bus for as long as its CamelContext runs. */
public final class Bootstrap implements CamelContextAware {

    /** The name of a {@link Clock} in the registry, which the bus takes in place of the system's. */
    public static final String CLOCK = "seraiClock";

    private final Map<String, String> overrides = new HashMap<>();
    private @Nullable CamelContext context;
    private @Nullable Settings settings;
    private volatile @Nullable RunningBus bus;
    private volatile @Nullable Listener listener;

    @Override
    public void setCamelContext(CamelContext host) {
        if (context == null) {
            context = host;
            host.addLifecycleStrategy(new Lifecycle());
        }
    }

    @Override
    public @Nullable CamelContext getCamelContext() {
        return context;
    }

    /** Before the context starts: fixes a setting, named without {@code serai.}, whatever the environment says. */
    public void override(String setting, String value) {
        overrides.put(setting, value);
    }

    /** Once the context has started: completes when events published from then on will be delivered. */
    public CompletableFuture<Void> ready() {
        return requireNonNull(bus, "the context has not started").ready();
    }

    /** Once the context has started: the listener's address, if the bus has one. */
    public Optional<URI> url() {
        return Optional.ofNullable(listener)
                .map(open -> requireNonNull(requireNonNull(settings).address()).url(open.port()));
    }

    private void open(CamelContext host) throws Exception {
        Settings read = Settings.of(host, overrides);

        Clock clock = requireNonNullElse(host.getRegistry().lookupByNameAndType(CLOCK, Clock.class), Clock.systemUTC());
        RunningBus opened = new RunningBus(read, host, clock);
        settings = read;
        bus = opened;
        host.addComponent(SeraiComponent.SCHEME, new SeraiComponent(opened));
        host.getRegistry().bind(Readiness.ID + "-health-check", new Readiness(opened));
        host.getRegistry().bind(DeadLetterChannel.NAME, DeadLetterChannel.create());
        PackedRoutes.loadMissing(host, read.name(), opened.catalog());
        host.addStartupListener(new ExtendedStartupListener() {
            @Override
            public void onCamelContextStarted(CamelContext started, boolean already) {}

            @Override
            public void onCamelContextFullyStarted(CamelContext started, boolean already) throws Exception {
                listen(read, opened);
            }
        });
    }

    private void listen(Settings read, RunningBus opened) {
        opened.watch();
        if (read.address() != null) {
            listener = new Listener(read.address(), opened.served());
        }
    }

    /** Runs while the routes still do, so that what is under way can finish. */
    private synchronized void drain() {
        Listener open = listener;
        listener = null;
        if (open != null) {
            open.close();
        }
        Optional.ofNullable(bus).ifPresent(RunningBus::drain);
    }

    private synchronized void close() {
        drain();
        Optional.ofNullable(bus).ifPresent(RunningBus::close);
    }

    private final class Lifecycle extends LifecycleStrategySupport {
        @Override
        public void onContextInitializing(CamelContext host) {
            // Camel's YAML loader may make a bean twice. The one that it keeps runs the bus.
            Set<Bootstrap> kept = host.getRegistry().findByType(Bootstrap.class);
            if (!kept.isEmpty() && !kept.contains(Bootstrap.this)) {
                return;
            }
            try {
                open(host);
            } catch (Exception e) {
                close();
                throw RuntimeCamelException.wrapRuntimeException(e);
            }
        }

        @Override
        public void onContextStopping(CamelContext host) {
            drain();
        }

        @Override
        public void onContextStopped(CamelContext host) {
            close();
        }
    }
}
