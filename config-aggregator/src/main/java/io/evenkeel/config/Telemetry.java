package io.evenkeel.config;

import com.google.common.base.Splitter;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.config.merge.ConfigWriter.Update;
import io.evenkeel.config.merge.Effect;
import io.evenkeel.config.merge.Snapshot;
import io.evenkeel.db.config.StoredService;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the aggregator tells the log and the metrics. A lasting trouble is logged when it starts and when it ends. */
final class Telemetry {
    private static final Logger LOG = LoggerFactory.getLogger(Aggregator.class);
    private static final int MAX_LINES_PER_MERGE = 50;

    /** Something that the aggregator does over and over, and that can fail. */
    enum Duty {
        FOLDER("read the service files", "Check the mount and the permissions of `--config`."),
        STORE("write the configuration", "Check the routing DB's quorum and space."),
        BACKUP("back up the configuration", "Check the space and the permissions at `--backups`.");

        private final String task;
        private final String remedy;

        Duty(String task, String remedy) {
            this.task = task;
            this.remedy = remedy;
        }
    }

    private final Map<Duty, AtomicInteger> failing = new EnumMap<>(Duty.class);
    private final MeterRegistry metrics;
    private final MultiGauge refused;
    private final Counter writes;
    private final Counter rewritten;
    private final AtomicInteger errors;
    private final AtomicInteger tombstones;
    private final AtomicInteger writer;
    private final Map<Duty, Trouble> failures = new ConcurrentSkipListMap<>();
    private volatile Set<String> strays = Set.of();

    Telemetry(MeterRegistry metrics) {
        this.metrics = metrics;
        this.refused = MultiGauge.builder("evenkeel.config.refused").register(metrics);
        this.writes = metrics.counter("evenkeel.config.writes");
        this.rewritten = metrics.counter("evenkeel.config.rewritten");
        this.errors = gauge("evenkeel.config.errors", Tags.empty());
        this.tombstones = gauge("evenkeel.config.tombstones", Tags.empty());
        this.writer = gauge("evenkeel.config.writer", Tags.empty());
        for (Duty duty : Duty.values()) {
            failing.put(duty, gauge("evenkeel.config.failing", tags(duty)));
        }
    }

    /** A refusal that belongs to a service is stored with that, and is not among these. */
    List<Trouble> troubles() {
        List<Trouble> troubles = new ArrayList<>(failures.values());
        Set<String> refused = strays;
        if (!refused.isEmpty()) {
            troubles.add(Trouble.of(
                            TroubleKind.FILE_REFUSED,
                            Trouble.count(refused.size(), "service file was", "service files were") + " refused.")
                    .affecting(byPlace(refused), reason -> reason)
                    .meanwhile("No service is affected, and none is added.")
                    .nextStep("Rename or correct each. `evenkeel check` tries a file first."));
        }
        return troubles;
    }

    /** Each error begins with its file and line. */
    private static Map<String, String> byPlace(Set<String> errors) {
        return errors.stream()
                .map(error -> Splitter.on(": ").limit(2).splitToList(error))
                .collect(Collectors.toMap(
                        parts -> parts.get(0), parts -> parts.get(parts.size() - 1), (first, second) -> first));
    }

    boolean isWriter() {
        return writer.get() == 1;
    }

    void failed(Duty duty, String reason) {
        failures.put(
                duty,
                Trouble.of(
                                TroubleKind.AGGREGATOR_FAILING,
                                Trouble.sentence("an aggregator cannot " + duty.task + ": " + reason))
                        .about(duty.name().toLowerCase(Locale.ROOT))
                        .meanwhile("Services keep the settings that they have.")
                        .nextStep(duty.remedy));
        metrics.counter("evenkeel.config.failures", tags(duty)).increment();
        if (setFailing(duty, 1)) {
            LOG.warn("Cannot {}: {}. Services keep the settings that they have", duty.task, reason);
        }
    }

    void succeeded(Duty duty) {
        failures.remove(duty);
        if (setFailing(duty, 0)) {
            LOG.info("Can {} again", duty.task);
        }
    }

    void writer(boolean writing) {
        writer.set(writing ? 1 : 0);
    }

    void observed(Snapshot snapshot, List<String> strayErrors) {
        List<StoredService> broken = snapshot.services().values().stream()
                .filter(service -> !service.refusals().isEmpty())
                .toList();
        refused.register(broken.stream()
                .map(service -> MultiGauge.Row.of(Tags.of("service", service.service()), 1))
                .collect(Collectors.toList()));
        errors.set(broken.size() + strayErrors.size());
        tombstones.set((int) snapshot.services().values().stream()
                .filter(service -> service.tombstonedUntil().isPresent())
                .count());
        strayErrors.stream().filter(error -> !strays.contains(error)).forEach(error -> LOG.warn("Refused {}", error));
        strays = Set.copyOf(strayErrors);
    }

    void rewrote(int services) {
        rewritten.increment(services);
        LOG.warn("The routing DB was wiped or replaced. Wrote back the settings of {} services", services);
    }

    void wrote(List<Update> updates) {
        writes.increment(updates.size());
        updates.stream()
                .filter(update -> !update.after().error().equals(update.before().error()))
                .flatMap(update -> update.after().error().stream())
                .limit(MAX_LINES_PER_MERGE)
                .forEach(error -> LOG.warn("Refused {}", error));
        updates.stream()
                .collect(Collectors.groupingBy(update -> Effect.between(update.before(), update.after())))
                .forEach(Telemetry::log);
    }

    private static void log(Effect effect, List<Update> updates) {
        String names = updates.size() > MAX_LINES_PER_MERGE
                ? updates.size() + " services"
                : updates.stream()
                        .map(update -> update.after().service())
                        .sorted()
                        .collect(Collectors.joining(", "));
        switch (effect) {
            case CREATED, CHANGED -> LOG.info("Applied the settings of {}", names);
            case TOMBSTONED -> LOG.warn("No file is left for {}. A tombstone keeps the settings for now", names);
            case REVIVED -> LOG.info("Lifted the tombstone of {}", names);
            case REMOVED -> LOG.warn("The tombstone of {} has expired, so the defaults apply", names);
            case HELD, UNCHANGED -> {}
        }
    }

    private boolean setFailing(Duty duty, int value) {
        AtomicInteger state = failing.get(duty);
        return state != null && state.getAndSet(value) != value;
    }

    private AtomicInteger gauge(String name, Tags tags) {
        AtomicInteger value = new AtomicInteger();
        Gauge.builder(name, value::get).tags(tags).register(metrics);
        return value;
    }

    private static Tags tags(Duty duty) {
        return Tags.of("duty", duty.name().toLowerCase(Locale.ROOT));
    }
}
