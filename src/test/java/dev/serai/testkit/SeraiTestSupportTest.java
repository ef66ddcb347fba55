package dev.serai.testkit;

import static dev.serai.testkit.EventAssertions.assertThatEvents;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.SeraiBuilder;
import dev.serai.testing.Yamls;
import org.apache.camel.builder.RouteBuilder;
import org.junit.jupiter.api.Test;

class SeraiTestSupportTest extends SeraiTestSupport {
    @Override
    protected void configureBus(SeraiBuilder builder) {
        builder.resources(Yamls.subscription("audit", "mock:audit"));
    }

    @Override
    protected RouteBuilder createRouteBuilder() {
        return new RouteBuilder() {
            @Override
            public void configure() {
                from("direct:orders").to("serai:publish?type=order.created&source=/shop");
                from("serai:subscription:billing?types=order.*&mode=binary").to("mock:billing");
            }
        };
    }

    @Test
    void routesMocksAndTheBusWorkTogether() throws InterruptedException {
        getMockEndpoint("mock:billing").expectedBodiesReceived("{\"id\":42}");
        template.sendBody("direct:orders", "{\"id\":42}");
        getMockEndpoint("mock:billing").assertIsSatisfied();
        await().until(() -> getMockEndpoint("mock:audit").getReceivedCounter() == 1);
        assertThat(assertThatEvents(bus()).containsType("order.created").attribute("source"))
                .isEqualTo("/shop");
    }
}
