package io.evenkeel.proxy;

import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.db.GroupMember;
import io.evenkeel.db.GroupView;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A proxy on a fake clock, with workers that answer when the test says so. Everything runs on the test's thread. */
final class Rig {
    final MeterRegistry meters = new SimpleMeterRegistry();
    final Proxy proxy;
    /** Every link that was dialled, in order. */
    final List<FakeLink> links = new ArrayList<>();
    /** What workers took, in order. */
    final List<Report> delivered = new ArrayList<>();
    /** Who owns what, in the workers' eyes. */
    GroupView owners = GroupView.EMPTY;

    private record Task(long due, Runnable work) {}

    private final PriorityQueue<Task> tasks = new PriorityQueue<>(Comparator.comparingLong(Task::due));
    private long now;

    Rig(int maxWaiting) {
        var timers = new ScheduledThreadPoolExecutor(0) {
            @Override
            public ScheduledFuture<?> schedule(Runnable work, long delay, TimeUnit unit) {
                tasks.add(new Task(now + unit.toNanos(delay), work));
                return null;
            }
        };
        // Like a real clock, it never gives the same time twice.
        proxy = new Proxy(FakeLink::new, maxWaiting, () -> now++, timers, meters);
    }

    /** {@code sequence} tells an endpoint's reports apart. */
    static Report report(String service, int endpoint, int sequence) {
        Load load = new Load(null, null, null, null, (double) sequence, null);
        return Report.of(service, Address.parse("10.0.0.1:" + (endpoint + 1)), load);
    }

    static GroupView roster(String... workers) {
        return new GroupView(Stream.of(workers)
                .map(name -> new GroupMember(name, name + ":1"))
                .toList());
    }

    /** Workers and proxy learn of it together. */
    void workers(String... names) {
        owners = roster(names);
        proxy.onWorkers(owners);
        pass(Duration.ZERO);
    }

    void accept(Report... reports) {
        proxy.accept(List.of(reports));
        pass(Duration.ZERO);
    }

    void pass(Duration time) {
        now += time.toNanos();
        while (!tasks.isEmpty() && tasks.peek().due() <= now) {
            tasks.remove().work().run();
        }
    }

    /** Has every worker answer, until nothing waits. */
    void settle() {
        for (int turn = 0; turn < 10 && waiting() > 0; turn++) {
            pass(Proxy.FAILURE_PAUSE);
            List.copyOf(links).forEach(FakeLink::answer);
        }
    }

    int waiting() {
        return (int) meters.get("evenkeel.proxy.waiting").gauge().value();
    }

    int dropped(String reason) {
        return (int) meters.counter("evenkeel.proxy.dropped", "reason", reason).count();
    }

    final class FakeLink implements WorkerLink {
        final GroupMember worker;
        /** The batch on its way, or none. */
        List<Report> batch = List.of();

        boolean closed;
        private CompletableFuture<Set<String>> answer = CompletableFuture.completedFuture(Set.of());

        FakeLink(GroupMember worker) {
            HostPort.parse("address", worker.address());
            this.worker = worker;
            links.add(this);
        }

        @Override
        public CompletableFuture<Set<String>> deliver(List<Report> reports) {
            if (!batch.isEmpty()) {
                throw new AssertionError("two batches on their way to " + worker);
            }
            batch = closed ? List.of() : reports;
            answer = closed ? CompletableFuture.failedFuture(new IOException("closed")) : new CompletableFuture<>();
            return answer;
        }

        /** Takes the reports of the services that this worker owns. */
        void answer() {
            Set<String> others = batch.stream()
                    .map(Report::service)
                    .filter(service -> !owners.ownerOf(service).equals(Optional.of(worker)))
                    .collect(Collectors.toSet());
            batch.stream().filter(report -> !others.contains(report.service())).forEach(delivered::add);
            batch = List.of();
            answer.complete(others);
            pass(Duration.ZERO);
        }

        void fail() {
            batch = List.of();
            answer.completeExceptionally(new IOException("unreachable"));
        }

        @Override
        public void close() {
            closed = true;
            fail();
        }
    }
}
