package dev.serai.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A response of {@code /metrics}. */
public record Scrape(String text) {
    public static Scrape of(TestBus bus) {
        return of(bus.url().resolve("/metrics"));
    }

    public static Scrape of(URI url) {
        HttpResponse<String> response = Publishers.send(HttpRequest.newBuilder(url));
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return new Scrape(response.body());
    }

    /** Returns the value of each series, such as {@code serai_published_total{namespace="default"}}. */
    public Map<String, Double> series() {
        return text.lines()
                .filter(line -> !line.startsWith("#"))
                .collect(Collectors.toMap(
                        line -> line.substring(0, line.lastIndexOf(' ')),
                        line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1))));
    }

    /** Returns the value of the only series with this name and these labels, written as {@code name=value}, or null if there is none. */
    public Double value(String name, String... labels) {
        List<Double> values = series().entrySet().stream()
                .filter(series -> series.getKey().split("\\{", -1)[0].equals(name))
                .filter(series ->
                        Stream.of(labels).allMatch(label -> series.getKey().contains(label.replace("=", "=\"") + "\"")))
                .map(Map.Entry::getValue)
                .toList();
        assertThat(values).as(name).hasSizeLessThan(2);
        return values.isEmpty() ? null : values.get(0);
    }
}
