package io.evenkeel.core.xds;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class BucketMapTest {
    @Property(seed = "1", tries = 50)
    void anEditActsAsOnAPlainMapAndLeavesTheOriginalAlone(
            @ForAll Map<String, Integer> first, @ForAll Map<String, Integer> put) {
        Set<String> removed =
                Set.copyOf(first.keySet().stream().limit(first.size() / 2).toList());
        Map<String, Integer> expected = new HashMap<>(first);
        expected.keySet().removeAll(removed);
        expected.putAll(put);
        BucketMap<Integer> original = new BucketMap<Integer>().edit(Set.of(), first);

        BucketMap<Integer> edited = original.edit(removed, put);

        assertThat(new HashMap<>(edited)).isEqualTo(expected);
        assertThat(expected).isEqualTo(edited);
        assertThat(original).isEqualTo(first);
    }
}
