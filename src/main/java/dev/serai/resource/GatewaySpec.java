package dev.serai.resource;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What may enter a namespace, and what is added to it on the way in. */
public record GatewaySpec(
        @Nullable Authorization authorization,
        @Nullable Validation validation,
        @Default("[]") List<SourcePolicy> sources,
        @Default("[]") List<Ingestion> events,
        @Nullable ServiceSpec service) {
    /** Rules, and how many of those that authorize must apply. */
    public record Authorization(@Default("unanimous") Authorization.Strategy decisionStrategy, List<Rule> rules) {
        public enum Strategy {
            CONSENSUS,
            MINORITY,
            UNANIMOUS
        }
    }

    /** Each type reads its own fields. */
    public record Rule(
            Type type,
            Effect effect,
            @Nullable String from,
            @Nullable String to,
            @Nullable String attributeName,
            @Nullable String attributeValue,
            @Nullable @Range(min = 0, max = Long.MAX_VALUE) Long maxSize) {
        public enum Type {
            ATTRIBUTE,
            PAYLOAD,
            TIME_OF_DAY,
            TEMPORARY
        }

        public enum Effect {
            AUTHORIZE,
            FORBID
        }
    }

    /** Without {@code dataSchema}, an event need not name a schema, and one that it names is applied. */
    public record Validation(
            @Default("false") boolean skip,
            @Default("fail") Validation.Strategy validationStrategy,
            @Default("{required: false}") DataSchema dataSchema) {
        public enum Strategy {
            NONE,
            WARN,
            FAIL
        }
    }

    /** Where an event's schema comes from. */
    public record DataSchema(
            @Default("true") boolean required,
            @Default("false") boolean autoGenerate,
            @Default("[]") List<String> fetchFrom) {}

    /** Policies that replace the gateway's for one source. */
    public record SourcePolicy(
            String uri,
            @Nullable Authorization authorization,
            @Nullable Validation validation) {}

    /** What is added to the events whose source and type match. */
    public record Ingestion(
            String source, String type, @Default("{}") Resolution metadata) {}

    /** The extensions to add. */
    public record Resolution(@Default("[]") List<Property> properties) {}

    /** One extension, and where its value comes from. */
    public record Property(
            String name,
            Property.Strategy strategy,
            @Nullable Attribute attribute,
            @Nullable String expression) {
        public enum Strategy {
            ATTRIBUTE,
            EXPRESSION
        }
    }

    /** An attribute, if its value matches. */
    public record Attribute(String name, @Nullable String value) {}
}
