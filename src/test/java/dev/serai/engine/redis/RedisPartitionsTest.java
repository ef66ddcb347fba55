package dev.serai.engine.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.config.model.EndpointUri;
import dev.serai.config.model.EngineSpec;
import dev.serai.engine.Log;
import dev.serai.engine.PartitionedLogContract;
import dev.serai.engine.UnusableEngineException;
import dev.serai.testing.RedisServer;
import java.util.List;
import java.util.Map;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.XAddParams;

@Tag("slow")
class RedisPartitionsTest extends PartitionedLogContract {
    protected String uri() {
        return RedisServer.shared().uri();
    }

    /** Returns a client of the server that has the key. */
    protected Jedis client(String key) {
        return RedisServer.shared().client();
    }

    @Override
    protected EngineSpec spec(String name) {
        return EngineSpec.of(new EndpointUri(uri()), name, false);
    }

    @Override
    protected Log open(String bus, EngineSpec spec) {
        return new RedisAdapter().log(bus, "main", spec, new DefaultCamelContext());
    }

    @Override
    protected void writeToLastPartition(String record) {
        try (Jedis client = client(stream + ":partition:3")) {
            client.xadd(stream + ":partition:3", XAddParams.xAddParams(), Map.of("event", record));
        }
    }

    @Override
    protected void deleteSavedCount(String name) {
        try (Jedis client = client(name)) {
            assertThat(client.hdel("serai:{" + name + "}", "partitions")).isOne();
        }
    }

    @Test
    void aRunningInstanceStopsAppendingWhenAnotherNumberReplacesItsOwn() {
        deleteSavedCount(stream);
        try (Log other = open("bus", spec(stream))) {
            other.prepare();
        }

        assertThatThrownBy(log()::prepare).isInstanceOf(UnusableEngineException.class);
        assertThatThrownBy(log().append(List.of(event(0, "a")))::join).hasMessageContaining("cannot be changed to 4");
    }
}
