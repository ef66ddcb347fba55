package dev.serai.event;

import static dev.serai.testing.Events.binary;
import static dev.serai.testing.Events.json;
import static dev.serai.testing.Events.normalise;
import static dev.serai.testing.Events.parse;
import static dev.serai.testing.Events.structured;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class RoundTripTest {
    @Provide
    Arbitrary<byte[]> payloads() {
        Arbitrary<String> pieces = Arbitraries.of(
                "{",
                "}",
                "[",
                "]",
                "\"a\"",
                ":",
                ",",
                "1.50",
                "null",
                " ",
                "\n",
                "é",
                "🌎",
                "\uFEFF",
                "{\"a\":[1]}",
                "\0");
        return Arbitraries.oneOf(
                Arbitraries.bytes().array(byte[].class).ofMinSize(1).ofMaxSize(20),
                pieces.list()
                        .ofMinSize(1)
                        .ofMaxSize(4)
                        .map(parts -> String.join("", parts).getBytes(UTF_8)));
    }

    @Provide
    Arbitrary<String> types() {
        return Arbitraries.of(
                "",
                "application/json",
                "text/plain; charset=latin1",
                "text/json",
                "application/xml",
                "image/png",
                "a/b+JSON");
    }

    @Property(seed = "1", tries = 3000)
    void payloadBytesSurviveStorageAndEveryBinding(
            @ForAll("payloads") byte[] payload, @ForAll("types") String type, @ForAll Binding binding) {
        Event published = normalise(new RawRecord(
                Binding.HTTP, binary(Binding.HTTP, "", "content-type", type).headers(), null, payload));
        Event stored = normalise(binding.structured(published));
        assertThat(stored.dataBytes().bytes()).isEqualTo(payload);
        assertThat(normalise(binding.binary(stored)).dataBytes().bytes()).isEqualTo(payload);
    }

    @Property(seed = "2", tries = 1000)
    void attributeTextSurvivesEveryBinding(@ForAll String text, @ForAll Binding binding) {
        Event event = parse(structured("1", "t", "'data':1")).with("note", text);
        assertThat(normalise(binding.binary(event)).attribute("note")).isEqualTo(text);
        assertThat(normalise(binding.structured(event)).attribute("note")).isEqualTo(text);
    }

    @Example
    void aSubscriberGetsPaddedJsonAsData() {
        Event published = normalise(binary(Binding.HTTP, "{\"a\":1}\n", "content-type", "application/json"));
        Event stored = normalise(Binding.KAFKA.structured(published));
        assertThat(stored.toString()).endsWith(json("'data':{'a':1}\n}"));
    }

    @Example
    void textFromAnEngineCannotBecomeAHeaderOfItsOwn() {
        assertThat(Binding.HTTP.headers(parse(structured("1", "t", "'a\\r\\nx':'1'"))))
                .isNull();
        assertThat(Binding.HTTP.headers(parse(structured("1", "t", "'datacontenttype':'a/b\\r\\nx: 1'"))))
                .isNull();
        assertThat(Binding.HTTP.headers(parse(structured("1", "t", "'subject':'a\\r\\nx: 1'"))))
                .extracting(header -> new String(header.value(), UTF_8))
                .contains("a%0D%0Ax:%201");
    }
}
