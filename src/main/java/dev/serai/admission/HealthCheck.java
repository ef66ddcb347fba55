package dev.serai.admission;

import dev.serai.resource.Reach;
import java.net.http.HttpRequest;
import java.time.Duration;

/** A request whose answer says whether a service is healthy, and how often to send it. */
public record HealthCheck(HttpRequest request, Duration interval, Reach reach) {}
