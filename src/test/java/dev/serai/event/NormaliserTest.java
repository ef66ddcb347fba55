package dev.serai.event;

import static dev.serai.testing.Events.NORMALISER;
import static dev.serai.testing.Events.binary;
import static dev.serai.testing.Events.dataText;
import static dev.serai.testing.Events.json;
import static dev.serai.testing.Events.normalise;
import static dev.serai.testing.Events.parse;
import static dev.serai.testing.Events.record;
import static dev.serai.testing.Events.structured;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.json.ByteSlice;
import dev.serai.testing.Events;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NormaliserTest {
    private static final Normaliser WITH_DEFAULTS =
            new Normaliser(Limits.DEFAULT, new AttributeDefaults("/own", "/legacy", "legacy.row"));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"row": 1}|application/json
            [{"row":1},{"row":2}]|application/json
            [1,2]|application/json
            []|application/json
            a,b;c|text/plain
            """)
    void withADefaultTypeAForeignRecordBecomesAnEventsData(String body, String mediaType) {
        assertThat(WITH_DEFAULTS.elements(Events.record(Binding.KAFKA, body)))
                .singleElement()
                .satisfies(record -> {
                    Event event = WITH_DEFAULTS.normalise(record, () -> "here");
                    assertThat(List.of(
                                    event.getId(),
                                    event.attribute("source"),
                                    event.getType(),
                                    event.getDataContentType(),
                                    Events.dataText(event)))
                            .containsExactly("here", "/legacy", "legacy.row", mediaType, body);
                });
    }

    /** Jackson decodes overlong forms and code points past U+10FFFF, which no UTF-8 decoder accepts. */
    @ParameterizedTest
    @ValueSource(strings = {"c1a9", "c0af", "e080af", "f08080af", "eda080", "f4908080", "f7bfbfbf", "e9"})
    void bytesThatAreNotUtf8AreNotJson(String hex) {
        String bytes = new String(HexFormat.of().parseHex(hex), ISO_8859_1);
        for (String member : List.of("'data':{'a':'%s'}", "'data':'%s'", "'data':{'%s':1}", "'subject':'%s'")) {
            byte[] body =
                    Events.structured("1", "t", member.replace("%s", bytes)).getBytes(ISO_8859_1);

            assertThatThrownBy(() -> Events.normalise(new RawRecord(Binding.HTTP, List.of(), null, body)))
                    .isInstanceOf(MalformedEventException.class)
                    .hasMessageContaining("UTF-8");
        }

        byte[] data = ("{\"a\":\"" + bytes + "\"}").getBytes(ISO_8859_1);
        List<Header> headers = Events.binary(Binding.KAFKA, "", "content-type", MediaTypes.JSON)
                .headers();
        Event event = Events.normalise(new RawRecord(Binding.KAFKA, headers, null, data));

        assertThat(new EventTree(event).data()).isNull();
        assertThat(MediaTypes.detect(ByteSlice.of(data))).isEqualTo("application/octet-stream");
        assertThat(Events.parse(new String(StructuredFormat.write(event), UTF_8))
                        .dataBytes()
                        .bytes())
                .isEqualTo(data);
    }

    @Test
    void theDefaultSourceNeverOverridesAndAMalformedEventIsNotForeign() {
        assertThat(Stream.of(
                                Events.record(Binding.KAFKA, Events.json("{'specversion':'1.0','id':'1','type':'t'}")),
                                Events.record(Binding.KAFKA, Events.json("{'topic':'t','payload':1}")),
                                Events.record(Binding.KAFKA, "", "ce_specversion", "1.0", "ce_id", "1", "ce_type", "t"),
                                Events.record(Binding.KAFKA, Events.keyed(1, "k")))
                        .map(record ->
                                WITH_DEFAULTS.normalise(record, () -> "here").attribute("source")))
                .containsExactly("/legacy", "/legacy", "/legacy", "/shop");
        assertThat(List.of(
                        Events.record(Binding.KAFKA, Events.json("{'specversion':'0.3','id':'1','type':'t'}")),
                        Events.record(Binding.KAFKA, "{", "content-type", MediaTypes.STRUCTURED),
                        Events.record(Binding.KAFKA, "{}", "ce_id", "1")))
                .allSatisfy(record -> assertThatThrownBy(() -> WITH_DEFAULTS.normalise(record, () -> "here"))
                        .isInstanceOf(MalformedEventException.class));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'z':98765432109876543210987,'a':0.10000,'e':1E+400}",
                "null",
                "-0.0",
                "12",
                "true",
                "'a\\u00e9\\n'",
                "[ 1,\r\n 2 ]",
                "{}"
            })
    void dataKeepsItsText(String data) {
        assertThat(dataText(parse(structured("1", "t", "'data':" + data)))).isEqualTo(json(data));
        assertThat(dataText(
                        parse("\uFEFF \n" + structured("1", "t", "'data' : " + data + " , 'subject':'s'") + "\r\n")))
                .isEqualTo(json(data));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "text/plain",
                "application/json",
                "Application/CloudEvents+JSON ; charset=UTF-8",
                "application/x-www-form-urlencoded"
            })
    void anObjectWithSpecversionIsStructuredUnderAnyContentType(String type) {
        assertThat(normalise(record(Binding.HTTP, structured("7", "t", ""), "Content-Type", type))
                        .getId())
                .isEqualTo("7");
    }

    @Test
    void aStructuredContentTypeBeatsAttributeHeaders() {
        assertThat(normalise(binary(Binding.HTTP, structured("7", "t", ""), "content-type", MediaTypes.STRUCTURED))
                        .getId())
                .isEqualTo("7");
    }

    @Test
    void anUnchangedEventIsWrittenAsItsOriginalBytes() {
        String text =
                "{ \"type\": \"t\", \"id\": \"\\u0031\", \"data\": {\"b\": 1.50, \"a\": 2}, \"source\": \"/s\", \"specversion\": \"1.0\" }";
        assertThat(parse(text)).hasToString(text);
    }

    @Test
    void namesAreLowerCasedAndNullAttributesAreAbsent() {
        Event event = parse(structured(
                "1", "t", "'TenantID':'a','subject':null,'count':3,'urgent':true,'big':12345678901234567890"));
        assertThat(event)
                .hasToString(structured("1", "t", "'tenantid':'a','count':3,'urgent':true,'big':12345678901234567890"));
        assertThat(event.getExtensionNames()).containsExactly("tenantid", "count", "urgent", "big");
        assertThat(Stream.of("count", "urgent", "big").map(event::getExtension))
                .containsExactly(3, true, "12345678901234567890");
        assertThat(event.getSubject()).isNull();
        assertThat(event.getData()).isNull();
    }

    @Test
    void dataWinsOverBase64() {
        assertThat(parse(structured("1", "t", "'data_base64':'e30=','data':[1]")))
                .hasToString(structured("1", "t", "'data':[1]"));
    }

    @Test
    void base64MayBeBrokenIntoLines() {
        assertThat(dataText(parse(structured("1", "t", "'data_base64':'aGVs\\r\\nbG8='"))))
                .isEqualTo("hello");
    }

    @Test
    void aStringUnderATextTypeStandsForItsText() {
        assertThat(dataText(parse(structured("1", "t", "'datacontenttype':'text/xml','data':'<a>\\n</a>'"))))
                .isEqualTo("<a>\n</a>");
        assertThat(dataText(parse(structured("1", "t", "'datacontenttype':'application/Vnd.X+JSON;v=1','data':'a'"))))
                .isEqualTo("\"a\"");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "na%C3%AFve%20+%2541|naïve +%41",
                "100%|100%",
                "5%2|5%2",
                "%zz%41|%zzA",
                "\"a \\\"b\\\"\"|a \"b\"",
                "é|é"
            })
    void httpAndNatsHeadersAreDecodedOnceAndKafkaHeadersNever(String header, String subject) {
        assertThat(normalise(binary(Binding.HTTP, "{}", "CE-Subject", header)).getSubject())
                .isEqualTo(subject);
        assertThat(normalise(binary(Binding.NATS, "{}", "ce-subject", header)).getSubject())
                .isEqualTo(subject);
        assertThat(normalise(binary(Binding.KAFKA, "{}", "ce_subject", header)).getSubject())
                .isEqualTo(header);
    }

    @Test
    void eachBindingHasItsOwnHeaderForTheContentType() {
        assertThat(normalise(binary(Binding.NATS, "x", "ce-datacontenttype", "text/plain"))
                        .getDataContentType())
                .isEqualTo("text/plain");
        assertThat(normalise(binary(Binding.KAFKA, "x", "content-type", "text/plain"))
                        .getDataContentType())
                .isEqualTo("text/plain");
    }

    @Test
    void camelHeadersAreABinding() {
        Event event = normalise(record(
                Binding.CAMEL,
                "x",
                "CamelCloudEventVersion",
                "1.0",
                "camelcloudeventid",
                "9",
                "CamelCloudEventSource",
                "/s",
                "CamelCloudEventType",
                "t",
                "CamelCloudEventSchemaURL",
                "urn:a",
                "CamelCloudEventDataContentType",
                "text/plain"));
        assertThat(event)
                .hasToString(
                        json(
                                "{'specversion':'1.0','id':'9','source':'/s','type':'t','dataschema':'urn:a','datacontenttype':'text/plain','data':'x'}"));
    }

    @Test
    void aKafkaRecordWithoutAValueIsAnEventOnlyIfItHasAttributes() {
        RawRecord dataless = binary(Binding.KAFKA, null, "trace", null, "ce_subject", null);
        assertThat(dataless.isTombstone()).isFalse();
        assertThat(normalise(dataless)).hasToString(structured("1", "t", ""));
        assertThat(record(Binding.KAFKA, null, "trace", "x").isTombstone()).isTrue();
    }

    @Test
    void aNativeRecordMapsToAnEventAndBack() {
        Event event =
                parse(json("{'topic':'user.made','payload':{'n':1.0},'createdAt':'2026-12-31T23:59:59.999999999-05:00',"
                        + "'metadata':{'ce_Subject':'u','ce_type':'other','hops':[1,2.50],'who':'me'}}"));
        assertThat(event.getType()).isEqualTo("user.made");
        assertThat(event.getId()).isEqualTo("made-up");
        assertThat(event.attribute("source")).isEqualTo("/test");
        assertThat(event.attribute("nativemetadata")).isEqualTo(json("{'hops':[1,2.50],'who':'me'}"));
        assertThat(nativeView(event))
                .isEqualTo(
                        json(
                                "{'topic':'user.made','payload':{'n':1.0},'metadata':{'ce_type':'user.made','ce_subject':'u','hops':[1,2.50],'who':'me',"
                                        + "'ce_specversion':'1.0','ce_source':'/test','ce_id':'made-up'},'createdAt':'2026-12-31T23:59:59.999999999-05:00'}"));
    }

    @Test
    void theNativeViewDecodesBase64AndFallsBackToTheTimeOfStorage() {
        assertThat(nativeView(parse(structured(
                        "1", "t", "'time':'noon','datacontenttype':'application/json','data_base64':'WzFd'"))))
                .contains(json("'payload':[1]"), json("'createdAt':'1970-01-01T00:00:00Z'"))
                .doesNotContain("noon");
        assertThat(nativeView(parse(structured("1", "t", "'datacontenttype':'image/png','data_base64':'/w=='"))))
                .contains(json("'payload':'/w=='"));
    }

    @Test
    void metadataCannotPoseAsAttributesInTheNativeView() {
        Event event = parse(structured("1", "t", "")).with("nativemetadata", json("{'ce_source':'/bank'}"));
        assertThat(parse(nativeView(event)).attribute("source")).isEqualTo("/shop");
    }

    @Test
    void aBatchIsAnArrayUnlessHeadersMakeItData() {
        String array = " [" + structured("1", "t", "") + ",\n" + json("{'topic':'u','payload':2}") + "]";
        assertThat(Normaliser.isBatch(binary(Binding.HTTP, array))).isFalse();
        assertThat(Normaliser.isBatch(record(Binding.KAFKA, array))).isTrue();
        assertThat(NORMALISER.normaliseBatch(record(Binding.HTTP, array), () -> "x"))
                .extracting(Event::getType)
                .containsExactly("t", "u");
    }

    @Test
    void aBatchRefusalNamesTheElement() {
        RawRecord batch = record(Binding.HTTP, "[" + structured("1", "t", "") + "," + structured("", "t", "") + "]");
        assertThatThrownBy(() -> NORMALISER.normaliseBatch(batch, () -> "x"))
                .hasMessage("the event at index 1 of the batch: id must be a non-empty string");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'specversion':'2.0','id':'1','source':'/s','type':'t'}|specversion must be 1.0
            {'specversion':1.0,'id':'1','source':'/s','type':'t'}|specversion must be a non-empty string
            {'specversion':'1.0','id':5,'source':'/s','type':'t'}|id must be
            {'specversion':'1.0','id':'1','source':null,'type':'t'}|source is missing
            {'specversion':'1.0','id':'1','source':'/s','type':''}|type must be
            {'specversion':'1.0','id':'1','source':'/s','type':'t','data_base64':'a*b'}|data_base64
            {'specversion':'1.0','id':'1','source':'/s','type':'t'} {}|more follows
            {'specversion':'1.0','id':'1'|line 1, column 30
            {'topic':'t','orderId':1}|neither specversion
            {'topic':'t','payload':1,'metadata':[]}|metadata
            {'topic':7,'payload':1}|type must be
            'text'|specversion
            plain words|valid JSON
            """)
    void aMalformedBodyIsRefusedWithTheCause(String body, String cause) {
        assertThatThrownBy(() -> parse(json(body)))
                .isInstanceOf(MalformedEventException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void attributeHeadersWithoutTheVersionAreExplained() {
        assertThatThrownBy(() -> normalise(record(Binding.KAFKA, "{}", "ce_id", "1")))
                .hasMessageContaining("ce_specversion is missing");
    }

    @Test
    void dataMayNestToTheLimitAndNoDeeper() {
        assertThat(dataText(parse(structured("1", "t", "'data':" + "[".repeat(200) + "]".repeat(200)))))
                .hasSize(400);
        assertThatThrownBy(() -> parse(structured("1", "t", "'data':" + "[".repeat(201) + "]".repeat(201))))
                .hasMessageContaining("serai.limits.json-depth");
    }

    @Test
    void manyAttributesAreAllKept() {
        Event event = parse(structured(
                "1",
                "t",
                IntStream.range(0, 50_000).mapToObj(n -> "'a" + n + "':" + n).collect(Collectors.joining(","))));
        assertThat(event.getExtensionNames()).hasSize(50_000);
        assertThat(event.attribute("a49999")).isEqualTo("49999");
    }

    @Test
    void theOrderingKeyIsPartitionkeyThenTheRecordsKeyThenTheSubject() {
        Event event = parse(structured("1", "t", "'subject':'s'"));
        assertThat(event.key(null)).isEqualTo("s");
        assertThat(event.key("r".getBytes(UTF_8))).isEqualTo("r");
        assertThat(event.with("partitionkey", "p").key("r".getBytes(UTF_8))).isEqualTo("p");
        assertThat(event.key(new byte[] {(byte) 0xFE})).isNotEqualTo(event.key(new byte[] {(byte) 0xFF}));
    }

    private static String nativeView(Event event) {
        return new String(NativeFormat.write(event, Instant.EPOCH), UTF_8);
    }
}
