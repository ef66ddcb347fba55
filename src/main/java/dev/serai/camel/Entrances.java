package dev.serai.camel;

import dev.serai.delivery.Reading;
import dev.serai.publish.Refusals;
import org.apache.camel.AsyncProducer;
import org.apache.camel.CamelContext;
import org.apache.camel.support.service.ServiceHelper;

/** The ways into a bus's routes from Java. Each fails at once, and does not wait, while its route is not running. */
public final class Entrances implements AutoCloseable {
    private final PublishRoute publish;
    private final LetterRoute letters;
    private final AsyncProducer dispatch;

    public Entrances(CamelContext context, Refusals refusals) throws Exception {
        publish = new PublishRoute(context, refusals);
        letters = new LetterRoute(context);
        dispatch = context.getEndpoint("direct:serai-dispatch?block=false").createAsyncProducer();
        ServiceHelper.startService(dispatch);
    }

    public PublishRoute publish() {
        return publish;
    }

    public LetterRoute letters() {
        return letters;
    }

    public Reading.Route dispatch() {
        return new ReadingRoute(dispatch.getEndpoint(), dispatch);
    }

    @Override
    public void close() {
        publish.close();
        letters.close();
        ServiceHelper.stopService(dispatch);
    }
}
