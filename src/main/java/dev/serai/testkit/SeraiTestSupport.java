package dev.serai.testkit;

import static java.util.Objects.requireNonNull;

import dev.serai.Serai;
import dev.serai.SeraiBuilder;
import org.apache.camel.CamelContext;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.jspecify.annotations.Nullable;

/** A {@code CamelTestSupport} whose context has a fresh bus, for routes that use {@code serai:} endpoints. */
public abstract class SeraiTestSupport extends CamelTestSupport {
    private @Nullable Serai bus;

    protected SeraiTestSupport() {}

    /** Gives the bus its resources and settings. Without any it has a local engine in a temporary folder. */
    protected void configureBus(SeraiBuilder builder) {}

    protected final Serai bus() {
        return requireNonNull(bus, "the context has not been created");
    }

    @Override
    protected CamelContext createCamelContext() throws Exception {
        CamelContext created = super.createCamelContext();
        bus = ScratchBus.on(created, this::configureBus);
        return created;
    }
}
