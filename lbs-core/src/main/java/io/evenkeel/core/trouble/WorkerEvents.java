package io.evenkeel.core.trouble;

import com.google.common.collect.Sets;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.evenkeel.proto.v1.Event;
import java.time.InstantSource;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Records each worker that joins or leaves, with the services that this moved. It has one caller at a time. */
public final class WorkerEvents implements Consumer<GroupView> {
    private final Supplier<List<String>> services;
    private final InstantSource clock;
    private final Consumer<Event> events;
    private @Nullable GroupView last;

    public WorkerEvents(Supplier<List<String>> services, InstantSource clock, Consumer<Event> events) {
        this.services = services;
        this.clock = clock;
        this.events = events;
    }

    @Override
    public void accept(GroupView after) {
        GroupView before = Objects.requireNonNullElse(last, after);
        last = after;
        for (String left : Sets.difference(names(before), names(after))) {
            List<String> moved = ownedBy(left, before);
            String fate = after.members().isEmpty() ? " had no owner: " : " moved to other workers: ";
            record(
                    left,
                    false,
                    "left",
                    moved.isEmpty() ? " It owned no service." : " " + count(moved) + fate + EventLog.list(moved) + ".");
        }
        for (String joined : Sets.difference(names(after), names(before))) {
            List<String> moved = ownedBy(joined, after);
            record(
                    joined,
                    true,
                    "joined",
                    moved.isEmpty() ? "" : " It took " + count(moved) + ": " + EventLog.list(moved) + ".");
        }
    }

    private void record(String worker, boolean began, String verb, String more) {
        events.accept(EventLog.event(
                        clock.millis(), "worker", worker + " " + verb, "Worker " + worker + " " + verb + "." + more)
                .setSubject(worker)
                .setBegan(began)
                .build());
    }

    private List<String> ownedBy(String worker, GroupView view) {
        return services.get().stream()
                .filter(service -> view.ownerOf(service).orElseThrow().name().equals(worker))
                .toList();
    }

    private static String count(List<String> services) {
        return Trouble.count(services.size(), "service", "services");
    }

    private static Set<String> names(GroupView view) {
        return view.members().stream().map(GroupMember::name).collect(Collectors.toCollection(TreeSet::new));
    }
}
