package dev.serai.admin;

import static java.util.Objects.requireNonNullElse;

import dev.serai.admission.HealthChecker;
import dev.serai.config.compile.Catalog;
import dev.serai.config.compile.Subscription;
import dev.serai.config.model.Metadata;
import dev.serai.config.model.Resource;
import dev.serai.config.parse.ResourceFiles;
import dev.serai.config.store.ConfigurationStore;
import dev.serai.json.SafeText;
import dev.serai.state.LossLog;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the reports for the resources of one kind. Blocks. */
record ResourceReporter(AdminContext bus, String kind) {
    List<ResourceReport> withStatus(List<ConfigurationStore.Versioned> resources) {
        Catalog catalog = bus.catalog();
        List<Subscription> subscriptions = kind.equals("Subscription")
                ? resources.stream()
                        .flatMap(versioned -> Stream.ofNullable(
                                catalog.subscription(versioned.resource().key())))
                        .toList()
                : List.of();
        Map<String, SubscriptionReport> running = SubscriptionReport.of(bus, subscriptions).stream()
                .collect(Collectors.toMap(report -> report.subscription().key(), report -> report));
        return resources.stream()
                .<ResourceReport>map(versioned -> report(versioned, status(versioned, catalog, running)))
                .toList();
    }

    ResourceReport.Declared withoutStatus(ConfigurationStore.Versioned versioned) {
        return report(versioned, null);
    }

    private ResourceReport.Declared report(ConfigurationStore.Versioned versioned, @Nullable ResourceStatus status) {
        Resource<?> resource = versioned.resource();
        return new ResourceReport.Declared(
                resource.cloudStreams() ? ResourceFiles.CLOUD_STREAMS : ResourceFiles.API_VERSION,
                kind,
                resource.metadata(),
                versioned.generation(),
                versioned.version(),
                SecretMasks.mask(resource.written()),
                versioned.conflict(),
                status);
    }

    private @Nullable ResourceStatus status(
            ConfigurationStore.Versioned versioned, Catalog catalog, Map<String, SubscriptionReport> running) {
        Resource<?> resource = versioned.resource();
        return switch (kind) {
            case "Subscription" -> {
                SubscriptionReport report = running.get(resource.key());
                yield report != null
                        ? new ResourceStatus.RunningSubscription(report)
                        : new ResourceStatus.InactiveSubscription(
                                requireNonNullElse(versioned.conflict(), "no Broker selects it"));
            }
            case "Gateway" -> new ResourceStatus.Gateway(health(resource));
            case "Broker" -> brokerStatus(resource, catalog);
            case "Engine" -> engineStatus(resource.metadata().name());
            case "DeadLetterQueue" ->
                bus.deadLetters()
                        .renewal()
                        .map(ResourceStatus.DeadLetterQueue::new)
                        .orElse(null);
            default -> null;
        };
    }

    private @Nullable ResourceStatus engineStatus(String name) {
        return bus.engines().stream()
                .filter(open -> open.engine().name().equals(name))
                .findAny()
                .map(this::engineStatus)
                .orElse(null);
    }

    private ResourceStatus engineStatus(AdminContext.OpenEngine open) {
        if (!open.ready()) {
            return new ResourceStatus.Engine("it has not answered since this instance started", List.of(), List.of());
        }
        try {
            return new ResourceStatus.Engine(
                    null,
                    new LossLog(open.engine().name(), open.log())
                            .recent(bus.clock().instant()),
                    open.log().replicationWarnings());
        } catch (RuntimeException e) {
            return new ResourceStatus.Engine(SafeText.of(e), List.of(), List.of());
        }
    }

    private ResourceStatus brokerStatus(Resource<?> broker, Catalog catalog) {
        Metadata metadata = broker.metadata();
        List<SubscriptionReport> selected = SubscriptionReport.of(
                bus,
                catalog.subscriptions().stream()
                        .filter(subscription -> subscription.namespace().equals(metadata.namespace())
                                && metadata.name().equals(subscription.broker()))
                        .toList());
        return new ResourceStatus.Broker(
                health(broker),
                selected.stream()
                        .max(Comparator.comparingLong(SubscriptionReport::lag))
                        .orElse(null),
                selected.stream()
                        .flatMap(report -> Stream.ofNullable(report.status().fault()))
                        .findFirst()
                        .orElse(null));
    }

    private HealthChecker.@Nullable Status health(Resource<?> resource) {
        return bus.health().of(kind + " " + resource.key()).orElse(null);
    }
}
