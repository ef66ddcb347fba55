package dev.serai.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** The events of every workload: about 1 KiB of JSON, with 1,000 keys and 100 types. Event n has the id {@code ev-n}. */
final class Orders {
    static final int KEYS = 1000;
    static final int TYPES = 100;

    static final String BLANK_ID = "ev-00000000";

    private static final List<byte[]> BLANKS = IntStream.range(0, KEYS)
            .mapToObj(n -> structured(n, BLANK_ID).getBytes(UTF_8))
            .toList();
    private static final int ID_END = structured(0, BLANK_ID).indexOf(BLANK_ID) + BLANK_ID.length();

    private Orders() {}

    /** Structured event n, for the cost of a copy. */
    static byte[] bytes(int n) {
        byte[] event = BLANKS.get(n % KEYS).clone();
        writeId(ByteBuffer.wrap(event), ID_END, n);
        return event;
    }

    /** Writes over the digits of an id that ends at the index. */
    static void writeId(ByteBuffer bytes, int end, int n) {
        for (int rest = n, digits = 1; digits <= 8; rest /= 10, digits++) {
            bytes.put(end - digits, (byte) ('0' + rest % 10));
        }
    }

    static String type(int n) {
        return "shop.type" + n % TYPES;
    }

    static String key(int n) {
        return "key-" + n % KEYS;
    }

    static Map<String, String> attributes(int n, String id) {
        Map<String, String> attributes = new LinkedHashMap<>();
        attributes.put("specversion", "1.0");
        attributes.put("id", id);
        attributes.put("source", "https://shop.example/orders");
        attributes.put("type", type(n));
        attributes.put("subject", "order-" + n % KEYS);
        attributes.put("time", "2027-01-02T10:15:30.123Z");
        attributes.put("partitionkey", key(n));
        return attributes;
    }

    static String data(int n) {
        Random random = new Random(n);
        StringJoiner items =
                new StringJoiner(",", "{\"orderId\":" + n + ",\"region\":\"r" + n % TYPES + "\",\"items\":[", "]}");
        for (int i = 0; i < 10; i++) {
            items.add("{\"sku\":\"SKU" + random.nextInt(100_000, 1_000_000)
                    + "\",\"name\":\"Insulated travel mug with a lid, 0.4 l\",\"quantity\":" + random.nextInt(1, 10)
                    + ",\"price\":" + random.nextInt(10, 100) + ".95}");
        }
        return items.toString();
    }

    static String structured(int n, String id) {
        StringJoiner json =
                new StringJoiner(",", "{", ",\"datacontenttype\":\"application/json\",\"data\":" + data(n) + "}");
        attributes(n, id).forEach((name, value) -> json.add("\"" + name + "\":\"" + value + "\""));
        return json.toString();
    }

    /** The number in the first id within the range, or -1. */
    static int findId(byte[] bytes, int from, int to) {
        for (int i = from; i + 3 < to; i++) {
            if (bytes[i + 2] == '-' && bytes[i + 1] == 'v' && bytes[i] == 'e') {
                return number(bytes, i + 3, to);
            }
        }
        return -1;
    }

    static int number(byte[] bytes, int from, int to) {
        int number = 0;
        for (int i = from; i < to && bytes[i] >= '0' && bytes[i] <= '9'; i++) {
            number = number * 10 + bytes[i] - '0';
        }
        return number;
    }
}
