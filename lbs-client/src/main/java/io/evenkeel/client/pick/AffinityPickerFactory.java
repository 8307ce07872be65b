package io.evenkeel.client.pick;

import io.evenkeel.api.Address;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.hash.KeyTable;
import io.evenkeel.api.hash.XxHash64;
import io.grpc.LoadBalancer.PickResult;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.LoadBalancer.SubchannelPicker;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends a call to the endpoint of its key, which is the one that Envoy would choose, and one with no key to each endpoint in turn.
 * A call waits for an endpoint that is still connecting. One that has failed is left out of the table, as if Envoy had ejected it.
 */
final class AffinityPickerFactory implements PickerFactory {
    private final PickerFactory withoutKey = new RoundRobinPickerFactory();

    private @Nullable AffinitySettings affinity;

    /** Each connection that opens asks for a new picker, and a table takes milliseconds, so the last one is kept. */
    private @Nullable Built built;

    private record Built(AffinitySettings.Hash hash, List<Address> addresses, List<Integer> weights, KeyTable table) {}

    @Override
    public void configure(PickerConfig config) {
        affinity = config.affinity();
    }

    @Override
    public SubchannelPicker pickerFor(List<Ready> endpoints) {
        return pickerFor(endpoints, List.of());
    }

    @Override
    public SubchannelPicker pickerFor(List<Ready> ready, List<Ready> connecting) {
        SubchannelPicker inTurn = withoutKey.pickerFor(ready);
        AffinitySettings settings = affinity;
        if (settings == null) {
            return inTurn;
        }
        List<Entry> entries = Stream.concat(
                        ready.stream().map(endpoint -> new Entry(endpoint, true)),
                        connecting.stream().map(endpoint -> new Entry(endpoint, false)))
                .sorted((one, other) -> one.address.compareTo(other.address))
                .toList();
        return new KeyPicker(settings, entries, table(settings.hash(), entries), inTurn);
    }

    private KeyTable table(AffinitySettings.Hash hash, List<Entry> entries) {
        List<Address> addresses = entries.stream().map(entry -> entry.address).toList();
        List<Integer> weights = entries.stream().map(entry -> entry.weight).toList();
        if (built == null || !built.equals(new Built(hash, addresses, weights, built.table()))) {
            int[] values = weights.stream().mapToInt(weight -> weight).toArray();
            built = new Built(hash, addresses, weights, KeyTable.of(hash, addresses, values));
        }
        return built.table();
    }

    private static final class Entry {
        final Address address;
        final int weight;
        final CallStats calls;
        final PickResult result;

        Entry(Ready endpoint, boolean connected) {
            InetSocketAddress socket = (InetSocketAddress) endpoint.address();
            address = Address.of(socket.getAddress(), socket.getPort());
            weight = endpoint.weight();
            calls = endpoint.calls();
            // Calls are always counted, so that those in flight are known when a key begins to spill.
            result = connected ? PickResult.withSubchannel(endpoint.subchannel(), calls) : PickResult.withNoResult();
        }
    }

    private static final class KeyPicker extends SubchannelPicker {
        /** If this many more endpoints are crowded too, the key keeps its own. */
        private static final int MAX_PROBES = 32;

        private final RequestKeys.Reader keys;
        private final Entry[] entries;
        private final KeyTable table;
        private final SubchannelPicker withoutKey;

        /** The most that a unit of weight may have of the calls in flight; 0 for no limit. */
        private final double bound;

        KeyPicker(AffinitySettings affinity, List<Entry> endpoints, KeyTable table, SubchannelPicker withoutKey) {
            this.table = table;
            this.withoutKey = withoutKey;
            keys = RequestKeys.reader(affinity);
            entries = endpoints.toArray(Entry[]::new);
            bound = affinity.loadBound()
                    / 100.0
                    / Arrays.stream(entries).mapToLong(entry -> entry.weight).sum();
        }

        @Override
        public PickResult pickSubchannel(PickSubchannelArgs args) {
            String key = keys.keyOf(args);
            if (key == null) {
                return withoutKey.pickSubchannel(args);
            }
            long hash = XxHash64.of(key);
            Entry own = entries[table.indexOf(hash)];
            return (bound > 0 ? withRoom(own, hash) : own).result;
        }

        /** Consistent hashing with bounded loads. A key always tries the others in the same order, so few need to cache it. */
        private Entry withRoom(Entry own, long hash) {
            int inFlight = 1;
            for (Entry entry : entries) {
                inFlight += entry.calls.inFlight();
            }
            SplittableRandom order = new SplittableRandom(hash);
            Entry next = own;
            for (int probes = 0; probes <= MAX_PROBES; probes++) {
                if (next.calls.inFlight() <= Math.ceil(inFlight * bound * next.weight)) {
                    return next;
                }
                next = entries[table.indexOf(order.nextLong())];
            }
            return own;
        }
    }
}
