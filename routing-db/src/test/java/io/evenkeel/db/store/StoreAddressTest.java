package io.evenkeel.db.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.evenkeel.api.InvalidValueException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StoreAddressTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "etcd://a:2379                  | etcd://a:2379/evenkeel",
                "etcd://a:2379/                 | etcd://a:2379/evenkeel",
                "zk://A:2181,[::1]:2/lb/east/   | zk://a:2181,[::1]:2/lb/east",
                "zk://a:1,a:1/x                 | zk://a:1/x"
            })
    void anAddressIsPutInCanonicalForm(String text, String canonical) {
        assertThat(StoreAddress.parse("--store", text)).hasToString(canonical);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "a:2379",
                "http://a:2379",
                "etcd://",
                "etcd://a",
                "etcd://a:0",
                "etcd://a_b:1",
                "etcd://a:1,",
                "zk://a:1/a//b",
                "zk://a:1/../b",
                "zk://a:1/a b",
                "zk://a:1/zookeeper"
            })
    void aMistakeNamesTheFlag(String text) {
        assertThatThrownBy(() -> StoreAddress.parse("--store", text))
                .isInstanceOf(InvalidValueException.class)
                .hasMessageStartingWith("--store: ");
    }

    @Test
    void aPasswordInTheAddressIsRefusedWithoutBeingShown() {
        assertThatThrownBy(() -> StoreAddress.parse("--store", "etcd://root:hunter2@a:2379"))
                .hasMessageContaining("read from a file")
                .hasMessageNotContaining("hunter2");
    }
}
