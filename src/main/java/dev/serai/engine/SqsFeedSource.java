package dev.serai.engine;

import dev.serai.config.model.EndpointUri;
import org.apache.camel.CamelContext;
import org.apache.camel.component.aws2.sqs.Sqs2Configuration;
import org.apache.camel.component.aws2.sqs.Sqs2Endpoint;
import software.amazon.awssdk.services.sqs.model.SqsException;

/** Reads a feed with Camel's SQS consumer. A long poll that hangs looks like an empty queue, so the probe makes a request of its own. */
public final class SqsFeedSource extends FeedSource {
    public SqsFeedSource(EndpointUri uri, CamelContext context) {
        super(uri, context);
    }

    @Override
    public void probe() throws Exception {
        Sqs2Endpoint endpoint = (Sqs2Endpoint) endpoint();
        Sqs2Configuration queue = endpoint.getConfiguration();
        try {
            endpoint.getClient()
                    .getQueueUrl(request -> request.queueName(queue.getQueueName())
                            .queueOwnerAWSAccountId(queue.getQueueOwnerAWSAccountId())
                            .overrideConfiguration(call -> call.apiCallTimeout(Log.TIMEOUT)));
        } catch (SqsException e) {
            // The feed needs no permission for this request. If the queue refuses the feed, its polls fail too.
            if (e.statusCode() >= 500) {
                throw e;
            }
        }
        super.probe();
    }
}
