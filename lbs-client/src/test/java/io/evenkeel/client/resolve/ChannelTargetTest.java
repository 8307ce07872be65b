package io.evenkeel.client.resolve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.InvalidValueException;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.net.URI;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A channel dials nothing until its first call, and none is made here. */
class ChannelTargetTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            evenkeel:///cart                                        | evenkeel://HOST:PORT/SERVICE
            evenkeel://localhost/cart                               | target
            evenkeel://localhost:1/                                 | service
            evenkeel://localhost:1/a/b                              | a/b
            evenkeel://localhost:1/cart?fallbak=localhost:2         | fallback=, node_id= or zone=
            evenkeel://localhost:1/cart?zone=a&zone=b               | each at most once
            evenkeel://localhost:1/cart?fallback=localhost          | fallback
            evenkeel://localhost:1/cart?fallback=dsn:///localhost:2 | dsn:///localhost:2
            evenkeel://localhost:1/cart?fallback=evenkeel:///cart   | another scheme
            """)
    void aBadTargetIsRefusedWhenTheChannelIsBuilt(String target, String message) {
        assertThatThrownBy(() -> Grpc.newChannelBuilder(target, InsecureChannelCredentials.create())
                        .build())
                .isInstanceOf(InvalidValueException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @CsvSource({
        "localhost:2,           /localhost:2",
        "%5B::1%5D:2,           /[::1]:2",
        "dns:///localhost:2,    /localhost:2",
    })
    void aFallbackWithoutASchemeIsANameForDns(String fallback, String path) {
        URI parsed = ChannelTarget.parse(URI.create("evenkeel:///cart?fallback=" + fallback))
                .fallback()
                .orElseThrow();

        assertThat(parsed).hasScheme("dns").hasPath(path);
    }

    @Test
    void labelsStayOutOfTheAuthorityWhateverTheyHold() {
        try (ControlPlane evenkeel = ControlPlane.at("localhost:1").build()) {
            ManagedChannel channel = evenkeel.channelTo(
                            "my_cart~tier=a b?zone=#%/", InsecureChannelCredentials.create())
                    .build();

            assertThat(channel.authority()).isEqualTo("my_cart");
            channel.shutdownNow();
        }
    }
}
