package dev.serai;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final List<List<String>> LEVELS = List.of(
            List.of("concurrent", "event"),
            List.of("resource"),
            List.of("filter", "store", "engine"),
            List.of("schema", "history"),
            List.of(
                    "engine.local",
                    "engine.kafka",
                    "engine.kinesis",
                    "engine.nats",
                    "engine.redis",
                    "deadletter",
                    "admission"),
            List.of("catalog"),
            List.of("delivery.subscriber", "search"),
            List.of("delivery"),
            List.of("publish"),
            List.of("feed", "operate"),
            List.of("camel"),
            List.of("http"),
            List.of("runtime"),
            List.of("cli", ""),
            List.of("testkit"));

    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.serai");

    @Test
    void importsPointOnlyDownwards() {
        List<String> upwards = MAIN.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(use -> use.getTargetClass().getPackageName().startsWith("dev.serai"))
                .filter(use -> !use.getTargetClass()
                        .getPackageName()
                        .equals(use.getOriginClass().getPackageName()))
                .filter(use -> level(use.getTargetClass()) >= level(use.getOriginClass()))
                .map(use -> use.getDescription())
                .toList();
        assertThat(MAIN).isNotEmpty();
        assertThat(upwards).isEmpty();
    }

    @Test
    void aHostNeedsOnlyTheClientsThatItUses() {
        Map.of(
                        "..engine.kafka", List.of("org.apache.kafka..", "..component.kafka.."),
                        "..engine.kinesis",
                                List.of(
                                        "..services.kinesis..",
                                        "..services.dynamodb..",
                                        "..aws2.kinesis..",
                                        "software.amazon.kinesis.."),
                        "..engine.nats", List.of("io.nats..", "..component.nats.."),
                        "..engine.redis", List.of("org.springframework..", "redis.clients..", "..component.redis.."))
                .forEach((adapter, clients) -> noClasses()
                        .that()
                        .resideOutsideOfPackage(adapter)
                        .should()
                        .dependOnClassesThat()
                        .resideInAnyPackage(clients.toArray(String[]::new))
                        .check(MAIN));
        noClasses()
                .that()
                .resideOutsideOfPackage("..engine.kinesis")
                .and()
                .haveNameNotMatching(".*\\.Sqs\\w*(\\$.*)?")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("software.amazon.awssdk..", "software.amazon.kinesis..", "..component.aws2..")
                .check(MAIN);
    }

    @Test
    void nothingChangesSystemProperties() {
        noClasses()
                .should()
                .callMethod(System.class, "setProperty", String.class, String.class)
                .check(MAIN);
    }

    private static int level(JavaClass type) {
        String name = type.getPackageName().replaceFirst("^dev\\.serai\\.?", "");
        return IntStream.range(0, LEVELS.size())
                .filter(level -> LEVELS.get(level).contains(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError("the package " + name + " has no level"));
    }
}
