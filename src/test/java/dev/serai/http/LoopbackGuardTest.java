package dev.serai.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoopbackGuardTest {
    @ParameterizedTest
    @CsvSource({
        "127.0.0.1:8080,",
        "LOCALHOST:8080,",
        "localhost,",
        "'[::1]:8080',",
        "'[::1]',",
        "127.8.9.1:1,",
        "localhost:8080, http://localhost:8080",
        ","
    })
    void thisMachinesNamesPass(String host, String origin) {
        assertThat(new LoopbackGuard().refusal(host, origin)).isNull();
    }

    @ParameterizedTest
    @CsvSource({
        "shop.example:8080,",
        "localhost.shop.example,",
        "127.0.0.1.shop.example,",
        "0.0.0.0:8080,",
        "'',",
        "localhost:8080, http://localhost:3000",
        "127.0.0.1:8080, https://shop.example",
        "127.0.0.1:8080, null",
        ", http://null"
    })
    void otherNamesAndOriginsAreRefused(String host, String origin) {
        LoopbackGuard guard = new LoopbackGuard();
        assertThat(List.of(
                        Optional.ofNullable(guard.refusal(host, origin)),
                        Optional.ofNullable(guard.refusal(host, origin))))
                .allMatch(Optional::isPresent);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.0.0.0", "::", "192.0.2.1", "shop.example"})
    void theListenerBindsNowhereElse(String host) {
        assertThatThrownBy(() -> Listener.checkHost(host)).hasMessageContaining("only on loopback");
    }
}
