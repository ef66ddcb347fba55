package dev.serai.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.serai.config.model.EndpointUri;
import dev.serai.event.MediaTypes;
import dev.serai.json.SafeText;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name a running bus, and the calls to its API. {@link HttpURLConnection} is used because it starts much faster than Java's newer client. */
final class ApiClient {
    /** The bus has refused a request. */
    static final class RefusedException extends RuntimeException {
        private static final long serialVersionUID = 1;

        final int status;
        final transient JsonNode problem;

        RefusedException(int status, JsonNode problem) {
            super(problem.path("detail").asText("the bus answered " + status));
            this.status = status;
            this.problem = problem;
        }
    }

    @Option(
            names = "--url",
            paramLabel = "URL",
            defaultValue = "${env:SERAI_URL:-http://127.0.0.1:8080}",
            description = "The bus. Default: SERAI_URL, or http://127.0.0.1:8080.")
    private String url = "";

    @Option(
            names = "--token",
            paramLabel = "TOKEN",
            defaultValue = "${env:SERAI_TOKEN}",
            description = "A Client's token. Default: SERAI_TOKEN.")
    private @Nullable String token;

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "On a bus without Clients, the namespace. A token has its own.")
    private @Nullable String namespace;

    /** Returns query parameters from alternating names and values. A parameter whose value is null or false is left out. */
    static Map<String, String> parameters(@Nullable Object... namesAndValues) {
        Map<String, String> parameters = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            if (namesAndValues[i + 1] != null && !Boolean.FALSE.equals(namesAndValues[i + 1])) {
                parameters.put(String.valueOf(namesAndValues[i]), String.valueOf(namesAndValues[i + 1]));
            }
        }
        return parameters;
    }

    /** Adds this process's zone to parameters that may hold a time. */
    static Map<String, String> withZone(Map<String, String> parameters) {
        Map<String, String> all = new LinkedHashMap<>(parameters);
        if (Stream.of("since", "until", "to").anyMatch(all::containsKey)) {
            all.put("zone", ZoneId.systemDefault().getId());
        }
        return all;
    }

    static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    JsonNode get(String path, Map<String, String> parameters) {
        return call("GET", path, parameters, null);
    }

    /** Returns the response, or its last line if it is JSON Lines. Throws a {@link RefusedException} for problem details. */
    JsonNode call(String method, String path, Map<String, String> parameters, @Nullable String body) {
        return stream(method, path, parameters, body, line -> {});
    }

    /** Does what {@link #call} does, and passes each line of the response to {@code onLine} as it arrives. */
    JsonNode stream(
            String method,
            String path,
            Map<String, String> parameters,
            @Nullable String body,
            Consumer<JsonNode> onLine) {
        Map<String, String> queryParameters = new LinkedHashMap<>(parameters("namespace", namespace));
        queryParameters.putAll(withZone(parameters));
        String base = (url.contains("://") ? url : "http://" + url).replaceFirst("/+$", "");
        String query = queryParameters.entrySet().stream()
                .map(parameter -> parameter.getKey() + "=" + encode(parameter.getValue()))
                .collect(Collectors.joining("&"));
        try {
            if (!(URI.create(base + path + (query.isEmpty() ? "" : "?" + query))
                            .toURL()
                            .openConnection()
                    instanceof HttpURLConnection connection)) {
                throw new IllegalArgumentException("--url must be an http or https URL");
            }
            return exchange(connection, method, body, onLine);
        } catch (IOException e) {
            throw new IllegalStateException("no answer from a bus at " + new EndpointUri(base) + " (" + SafeText.of(e)
                    + "); check --url or SERAI_URL");
        }
    }

    private JsonNode exchange(
            HttpURLConnection connection, String method, @Nullable String body, Consumer<JsonNode> onLine)
            throws IOException {
        connection.setRequestMethod(method);
        connection.setConnectTimeout(10_000);
        connection.setInstanceFollowRedirects(false);
        if (token != null && !token.isBlank()) {
            if (!token.strip().matches("[!-~]+")) {
                throw new IllegalArgumentException("a token is printable ASCII without spaces");
            }
            connection.setRequestProperty("Authorization", "Bearer " + token.strip());
        }
        if (body != null) {
            connection.setRequestProperty("Content-Type", MediaTypes.JSON);
            connection.setDoOutput(true);
            try (OutputStream out = connection.getOutputStream()) {
                out.write(body.getBytes(UTF_8));
            }
        }
        int status = connection.getResponseCode();
        InputStream responseBody = status < 400
                ? connection.getInputStream()
                : requireNonNullElse(connection.getErrorStream(), InputStream.nullInputStream());
        JsonNode lastLine = JsonNodeFactory.instance.objectNode();
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(responseBody, UTF_8))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                lastLine = Output.JSON.readTree(line);
                if (status >= 300) {
                    throw new RefusedException(status, lastLine);
                }
                // A stream that has begun with 200 reports a later failure in its last line.
                if (lastLine.has("problem")) {
                    throw new RefusedException(lastLine.at("/problem/status").asInt(status), lastLine.get("problem"));
                }
                onLine.accept(lastLine);
            }
        }
        if (status >= 300) {
            throw new RefusedException(status, lastLine);
        }
        return lastLine;
    }
}
