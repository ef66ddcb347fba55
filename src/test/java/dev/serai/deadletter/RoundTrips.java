package dev.serai.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What the fuzzer holds of the SQS form of letters. */
public final class RoundTrips {
    private RoundTrips() {}

    /** Any message can be read, and the letter that it stands for comes back from its own messages, in one piece or in parts. */
    public static void check(Map<String, String> attributes, byte[] body) {
        String text = new String(body, UTF_8);
        assertThat(SqsMessages.partNames(text)).hasSizeLessThanOrEqualTo(SqsMessages.MOST_PARTS);
        assertThat(SqsMessages.body(attributes, text)).isNotNull();
        for (byte[] content : List.of(body, Arrays.copyOf(body, SqsMessages.LEAST_SIZE))) {
            List<SqsMessages.Message> messages =
                    SqsMessages.of(SqsMessages.read(attributes, content, Instant.EPOCH), SqsMessages.LEAST_SIZE);
            SqsMessages.Message last = messages.get(messages.size() - 1);
            Map<String, String> written = last.attributes().entrySet().stream()
                    .collect(Collectors.toMap(
                            Map.Entry::getKey, each -> each.getValue().toString()));
            assertThat(written)
                    .hasSizeLessThanOrEqualTo(10)
                    .allSatisfy((name, value) -> assertThat(value).isNotEmpty());
            assertThat(messages).allMatch(message -> message.size() <= SqsMessages.LEAST_SIZE);
            assertThat(
                            SqsMessages.isManifest(written)
                                    ? SqsMessages.join(
                                            last.body(),
                                            messages.subList(0, messages.size() - 1).stream()
                                                    .map(SqsMessages.Message::body)
                                                    .toList())
                                    : SqsMessages.body(written, last.body()))
                    .isEqualTo(content);
        }
    }
}
