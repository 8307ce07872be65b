package io.evenkeel.api.hash;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.Lists;
import io.evenkeel.api.Address;
import io.evenkeel.api.AffinitySettings.Hash;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code AffinityIT} shows that real clients have the same tables. */
class KeyTableTest {
    private static final int KEYS = 20_000;

    @ParameterizedTest
    @EnumSource
    void keysFollowTheWeightsWhateverTheOrder(Hash hash) {
        Random random = new Random(1);
        for (int size : new int[] {1, 2, 7, 40}) {
            List<Address> addresses = addresses(size);
            int[] weights = random.ints(size, 1, 1_000_000_000 / size).toArray();
            KeyTable table = KeyTable.of(hash, addresses, weights);
            KeyTable reversed = KeyTable.of(
                    hash,
                    Lists.reverse(addresses),
                    IntStream.range(0, size).map(i -> weights[size - 1 - i]).toArray());
            long[] keys = random.longs(KEYS).toArray();
            double[] shares = new double[size];
            Arrays.stream(keys).forEach(key -> shares[table.indexOf(key)] += 1.0 / KEYS);

            assertThat(Arrays.stream(keys).allMatch(key -> table.indexOf(key) == size - 1 - reversed.indexOf(key)))
                    .isTrue();
            double total = Arrays.stream(weights).sum();
            assertThat(shares)
                    .containsExactly(
                            Arrays.stream(weights)
                                    .mapToDouble(weight -> weight / total)
                                    .toArray(),
                            within(0.03));
        }
    }

    @Test
    void everyEndpointHasAPointOnTheRing() {
        assertThat(HashRing.points(addresses(2), new int[] {1, 1_000_000})).containsExactly(1, HashRing.POINTS - 1);
        assertThat(HashRing.points(
                        addresses(5_000), IntStream.rangeClosed(1, 5_000).toArray()))
                .containsOnly(1);
    }

    private static List<Address> addresses(int count) {
        return IntStream.rangeClosed(1, count)
                .mapToObj(port -> Address.parse("10.0.0.1:" + port))
                .toList();
    }
}
