package io.evenkeel.db;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.api.Address;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The endpoints that operators have taken out of rotation, by service. Stored as one address a line.
 *
 * <p>Lifting a service's last drain stores an empty set. So a service with no value has never had a drain in this store,
 * and those in its table were lost with an earlier one.
 */
public final class Drains implements Codec<Set<Address>> {
    private Drains() {}

    public static Folder<Set<Address>> in(RoutingDb db) {
        return db.folder("drains", new Drains());
    }

    @Override
    public int format() {
        return 1;
    }

    @Override
    public byte[] encode(Set<Address> addresses) {
        return addresses.stream()
                .sorted()
                .map(Address::toString)
                .collect(Collectors.joining("\n"))
                .getBytes(UTF_8);
    }

    @Override
    public Set<Address> decode(int format, byte[] bytes) {
        return new String(bytes, UTF_8).lines().map(Address::parse).collect(Collectors.toUnmodifiableSet());
    }
}
