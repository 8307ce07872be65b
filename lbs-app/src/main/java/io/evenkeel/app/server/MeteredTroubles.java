package io.evenkeel.app.server;

import com.google.common.base.Strings;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * The troubles that a process's own meters show. The alert rules read the same meters, so the page cannot be calm while one
 * of them fires. It has one caller at a time.
 */
final class MeteredTroubles implements Supplier<List<Trouble>> {
    /**
     * A gauge shows its trouble while it is above zero, and a counter while it rises.
     *
     * @param subject the tag that tells its series apart, whose value stands for {@code %s} in the cause
     * @param after how many seconds it must go on for to count
     * @param quiet how many seconds without a sign end it
     */
    private record Rule(
            TroubleKind kind, String subject, int after, int quiet, String cause, String meanwhile, String nextStep) {}

    private static final Rule FLAPPING = new Rule(
            TroubleKind.OWNERSHIP_FLAPPING,
            "",
            30,
            300,
            "A process keeps losing its registration.",
            "Its services keep changing owner, and their weights pause each time.",
            "See whether two processes have one `--name`. If not, look for CPU throttling, and a slow disk under the routing DB.");

    private static final Map<String, Rule> RULES = Map.of(
            "evenkeel.kubernetes.watches.down",
            new Rule(
                    TroubleKind.KUBERNETES_UNWATCHED,
                    "scope",
                    5,
                    0,
                    "Kubernetes cannot be watched in %s.",
                    "Clients keep the last known pods, and miss their replacements.",
                    "The log line `Cannot watch Kubernetes` has the cause."),
            "evenkeel.peer.unreachable",
            new Rule(
                    TroubleKind.DATACENTER_UNREACHABLE,
                    "datacenter",
                    5,
                    0,
                    "No worker of datacenter %s answers.",
                    "Its last known endpoints stand, and traffic still goes there.",
                    "Check the addresses of `--peer`, and the `read` right there."),
            "evenkeel.xds.streams.waiting",
            new Rule(
                    TroubleKind.WORKER_BEHIND,
                    "",
                    10,
                    0,
                    "A worker has older routing tables than some of its clients.",
                    "Those clients keep what they have, and get nothing new.",
                    "If other workers are well, stop this one, and its clients will move."),
            "evenkeel.proxy.delivery.failures",
            new Rule(
                    TroubleKind.OWNER_UNREACHABLE,
                    "",
                    30,
                    15,
                    "Reports cannot be delivered to a worker.",
                    "The weights of its services freeze.",
                    "The log line `Cannot deliver reports` has its address and the error."),
            "evenkeel.proxy.dropped",
            new Rule(
                    TroubleKind.REPORTS_DROPPED,
                    "reason",
                    30,
                    15,
                    "Reports are being dropped (%s).",
                    "Weights follow the reports that arrive, and freeze if too few do.",
                    "See that every worker answers. If they do, add workers, or report less often."),
            "evenkeel.credentials.reload.failures",
            new Rule(
                    TroubleKind.CREDENTIALS_NOT_RELOADED,
                    "",
                    10,
                    30,
                    "A changed certificate, token or access file cannot be loaded.",
                    "The last good one is in use, but the next restart will fail.",
                    "The log line `Keeping the last good` names the file and the fault."),
            "evenkeel.store.registrations.lost",
            FLAPPING,
            "evenkeel.store.registrations.displaced",
            FLAPPING);

    private static final class Signs {
        double count;
        boolean seen;
        long first;
        long last;
    }

    /** Searching the registry would take as long as there are services. */
    private final Map<Meter, Signs> watched = new ConcurrentHashMap<>();

    private final LongSupplier clock;

    MeteredTroubles(MeterRegistry meters, LongSupplier clock) {
        this.clock = clock;
        meters.config().onMeterAdded(this::watch).onMeterRemoved(watched::remove);
        meters.forEachMeter(this::watch);
    }

    @Override
    public List<Trouble> get() {
        List<Trouble> troubles = new ArrayList<>();
        watched.forEach((meter, signs) -> {
            Rule rule = Objects.requireNonNull(RULES.get(meter.getId().getName()));
            if (lasts(meter, signs, rule)) {
                String subject = Strings.nullToEmpty(meter.getId().getTag(rule.subject));
                troubles.add(Trouble.of(rule.kind, rule.cause.replace("%s", subject))
                        .about(subject)
                        .meanwhile(rule.meanwhile)
                        .nextStep(rule.nextStep));
            }
        });
        // Several series may show one trouble, as when a process loses all of its registrations.
        return troubles.stream().distinct().toList();
    }

    private boolean lasts(Meter meter, Signs signs, Rule rule) {
        long now = clock.getAsLong();
        double value = meter.measure().iterator().next().getValue();
        if (meter instanceof Counter ? value > signs.count : value > 0) {
            signs.first = signs.seen ? signs.first : now;
            signs.seen = true;
            signs.last = now;
        } else if (now - signs.last >= TimeUnit.SECONDS.toNanos(rule.quiet)) {
            signs.seen = false;
        }
        signs.count = value;
        return signs.seen && signs.last - signs.first >= TimeUnit.SECONDS.toNanos(rule.after);
    }

    private void watch(Meter meter) {
        // A report that its endpoint's next one replaces is no loss.
        if (RULES.containsKey(meter.getId().getName())
                && !"replaced".equals(meter.getId().getTag("reason"))) {
            watched.putIfAbsent(meter, new Signs());
        }
    }
}
