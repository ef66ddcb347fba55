package dev.serai.http.api;

import dev.serai.config.model.ClientSpec;
import dev.serai.http.ListenerContext;
import dev.serai.metrics.PrometheusText;
import io.vertx.core.http.HttpMethod;

/** The operation {@code /metrics}. It reports the metrics of this instance and those of the caller's namespace, in Prometheus's text format. */
record MetricsOperation(ListenerContext bus) {
    ApiOperation operation() {
        return new ApiOperation(
                OperationSpec.of(
                                "getMetrics",
                                HttpMethod.GET,
                                "/metrics",
                                ClientSpec.Role.READ,
                                "Gets the metrics of this instance")
                        .returns(200, "The metrics", new OperationSpec.Body("text/plain", "PrometheusText")),
                this::scrape);
    }

    private void scrape(ApiCall call) {
        PrometheusText.write(
                bus.metrics().collect(call.namespace()), text -> call.sendText(PrometheusText.MEDIA_TYPE, text));
        if (bus.jvmMetrics() != null) {
            call.sendText(PrometheusText.MEDIA_TYPE, bus.jvmMetrics().scrape());
        }
    }
}
