package dev.serai.camel;

import dev.serai.consume.InboundRecord;
import dev.serai.publish.PublishCounters;
import dev.serai.tracing.Tracing;
import org.apache.camel.AsyncProducer;
import org.apache.camel.CamelContext;
import org.apache.camel.support.service.ServiceHelper;
import org.jspecify.annotations.Nullable;

/** The producers through which Java code enters a bus's routes. Each fails at once while its route is not running. */
public final class RouteProducers implements AutoCloseable {
    private final PublishRouteProducer publish;
    private final DeadLetterRouteProducer deadLetters;
    private final AsyncProducer dispatch;

    public RouteProducers(CamelContext context, PublishCounters counters, @Nullable Tracing tracing) throws Exception {
        publish = new PublishRouteProducer(context, counters, tracing);
        deadLetters = new DeadLetterRouteProducer(context);
        dispatch = context.getEndpoint("direct:serai-dispatch?block=false").createAsyncProducer();
        ServiceHelper.startService(dispatch);
    }

    public PublishRouteProducer publish() {
        return publish;
    }

    public DeadLetterRouteProducer deadLetters() {
        return deadLetters;
    }

    public InboundRecord.Route dispatch() {
        return new InboundRouteRunner(dispatch.getEndpoint(), dispatch);
    }

    @Override
    public void close() {
        publish.close();
        deadLetters.close();
        ServiceHelper.stopService(dispatch);
    }
}
