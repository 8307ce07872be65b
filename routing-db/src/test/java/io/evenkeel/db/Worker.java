package io.evenkeel.db;

import static io.evenkeel.db.Rig.TEXT;
import static io.evenkeel.db.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** A member of the group "workers" that remembers every tenure it was told of. */
final class Worker {
    final Folder<String> folder;
    final Subscription membership;
    final List<Optional<Tenure>> history = new CopyOnWriteArrayList<>();

    Worker(RoutingDb db, String name, String address) {
        folder = db.folder("texts", TEXT);
        membership = db.group("workers").join(new Member(name, address), history::add);
    }

    Worker(RoutingDb db, String name) {
        this(db, name, name + ":1");
    }

    Optional<Tenure> tenure() {
        return history.isEmpty() ? Optional.empty() : history.get(history.size() - 1);
    }

    /** Waits for a tenure in a roster of exactly these names. */
    Tenure among(String... names) {
        return eventually()
                .until(
                        this::tenure,
                        now -> now.filter(tenure -> tenure.roster().members().stream()
                                        .map(Member::name)
                                        .toList()
                                        .equals(List.of(names)))
                                .isPresent())
                .orElseThrow();
    }

    /** Waits until a write under the tenure of the moment is accepted. */
    void awaitWriting() {
        eventually().until(() -> tenure().filter(this::canWrite).isPresent());
    }

    boolean canWrite(Tenure tenure) {
        try {
            folder.put("probe", tenure.self().name(), Condition.NONE.and(tenure.fence()));
            return true;
        } catch (ConditionFailedException e) {
            assertThat(e.fenced()).isTrue();
            return false;
        }
    }
}
