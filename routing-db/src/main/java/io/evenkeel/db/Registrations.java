package io.evenkeel.db;

import com.google.protobuf.ByteString;
import io.evenkeel.api.Names;
import io.evenkeel.db.proto.Protos.Registration;
import io.evenkeel.db.store.Delta;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.StoreKey;
import io.micrometer.core.instrument.Counter;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns the keys of a group's directory, one for each time that a process registered, into views of the group. */
final class Registrations implements Watch.Listener {
    private static final Logger log = LoggerFactory.getLogger(Registrations.class);

    private static final Codec<GroupMember> CODEC = new Codec<>() {
        @Override
        public int format() {
            return 1;
        }

        @Override
        public byte[] encode(GroupMember member) {
            return Registration.newBuilder()
                    .setName(member.name())
                    .setAddress(member.address())
                    .build()
                    .toByteArray();
        }

        @Override
        public GroupMember decode(int format, byte[] bytes) throws IOException {
            Registration registration = Registration.parseFrom(bytes);
            return new GroupMember(registration.getName(), registration.getAddress());
        }
    };

    private final String directory;
    private final Counter unreadable;
    private final Consumer<View> listener;
    private final Map<String, Stored<GroupMember>> registered = new HashMap<>();

    /**
     * @param epoch the revision of the last join
     * @param keys every registration
     * @param active the registrations in the view: the latest of each name
     */
    record View(long epoch, GroupView groupView, Set<String> keys, Set<String> active) {}

    Registrations(String directory, Counter unreadable, Consumer<View> listener) {
        this.directory = directory;
        this.unreadable = unreadable;
        this.listener = listener;
    }

    /** The name is in the key as well, so that a member of a newer release still gets its share. */
    static StoreKey key(String directory, GroupMember member, String id) {
        return new StoreKey(directory, member.name() + "~" + id);
    }

    static ByteString value(StoreKey key, GroupMember member) {
        return Envelopes.seal(Envelopes.encode(key, CODEC, member));
    }

    @Override
    public void changed(String identity, Delta delta) {
        delta.removed().forEach(registered::remove);
        delta.put().forEach(this::read);
        Map<String, Map.Entry<String, Stored<GroupMember>>> latest = new HashMap<>();
        for (Map.Entry<String, Stored<GroupMember>> entry : registered.entrySet()) {
            latest.merge(
                    entry.getValue().value().name(),
                    entry,
                    (a, b) -> a.getValue().revision() > b.getValue().revision() ? a : b);
        }
        GroupView groupView = new GroupView(
                latest.values().stream().map(entry -> entry.getValue().value()).toList());
        Set<String> active =
                Set.copyOf(latest.values().stream().map(Map.Entry::getKey).toList());
        listener.accept(new View(delta.revision(), groupView, Set.copyOf(registered.keySet()), active));
    }

    private void read(String registration, Entry entry) {
        String name = registration.substring(0, Math.max(0, registration.indexOf('~')));
        if (!Names.isName(name)) {
            return;
        }
        StoreKey key = new StoreKey(directory, registration);
        String address = "";
        try {
            address = Envelopes.decode(key, entry.revision(), Envelopes.open(key, entry), CODEC)
                    .address();
        } catch (UnreadableValueException e) {
            unreadable.increment();
            log.error("The routing DB's {}", e.getMessage());
        }
        registered.put(registration, new Stored<>(new GroupMember(name, address), entry.revision()));
    }
}
