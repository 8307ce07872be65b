package io.evenkeel.db;

import static io.evenkeel.db.Rig.TEXT;
import static io.evenkeel.db.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** A member of the group "workers" that remembers every ownership it was told of. */
final class Worker {
    final Folder<String> folder;
    final StoreSubscription membership;
    final List<Optional<Ownership>> history = new CopyOnWriteArrayList<>();

    Worker(RoutingDb db, String name, String address) {
        folder = db.folder("texts", TEXT);
        membership = db.group("workers").join(new GroupMember(name, address), history::add);
    }

    Worker(RoutingDb db, String name) {
        this(db, name, name + ":1");
    }

    Optional<Ownership> ownership() {
        return history.isEmpty() ? Optional.empty() : history.get(history.size() - 1);
    }

    /** Waits for an ownership in a view of exactly these names. */
    Ownership among(String... names) {
        return eventually()
                .until(
                        this::ownership,
                        now -> now.filter(ownership -> ownership.groupView().members().stream()
                                        .map(GroupMember::name)
                                        .toList()
                                        .equals(List.of(names)))
                                .isPresent())
                .orElseThrow();
    }

    /** Waits until a write under the ownership of the moment is accepted. */
    void awaitWriting() {
        eventually().until(() -> ownership().filter(this::canWrite).isPresent());
    }

    boolean canWrite(Ownership ownership) {
        try {
            folder.put("probe", ownership.self().name(), Condition.NONE.and(ownership.fence()));
            return true;
        } catch (ConditionFailedException e) {
            assertThat(e.fenced()).isTrue();
            return false;
        }
    }
}
