package io.evenkeel.app.server;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.evenkeel.api.StatusProtos;
import io.evenkeel.api.memory.MemoryBudget;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.api.trouble.Troubles;
import io.evenkeel.config.Aggregator;
import io.evenkeel.core.trouble.DatacenterJournal;
import io.evenkeel.core.trouble.LogWriter;
import io.evenkeel.core.trouble.ProcessTroubles;
import io.evenkeel.db.GroupMember;
import io.evenkeel.proto.v1.TroubleStatus;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Wires what every process notes for its operators: its own troubles, and the datacenter's event log. */
final class Diagnostics {
    final LogWriter logWriter;
    final DatacenterJournal journal;
    final ProcessTroubles troubles;

    private final ProcessContext context;
    private volatile String name = "this process";

    Diagnostics(ProcessContext context) {
        this.context = context;
        logWriter = new LogWriter(context.meters);
        journal = new DatacenterJournal(context.db, logWriter, System::nanoTime);
        troubles = new ProcessTroubles(InstantSource.system(), journal.log()::record, context.meters);
        MeteredTroubles metered = new MeteredTroubles(context.meters, System::nanoTime);
        addOwn(this::ofStore);
        addOwn(this::ofMemory);
        addOwn(metered);
        troubles.add(this::unreadable);
        context.lifetime.own(journal.watch());
    }

    /** Adds a check whose troubles are this process's own, so that they name it. */
    void addOwn(Supplier<List<Trouble>> check) {
        troubles.add(() -> Lists.transform(check.get(), trouble -> trouble.affecting(Map.of(name, ""), none -> none)));
    }

    String name() {
        return name;
    }

    /** Call once the process has its name. Only the process in charge writes, so a takeover that fails changes nothing. */
    void start(GroupMember self, Optional<Aggregator> aggregator) {
        name = self.name();
        aggregator.ifPresent(own -> troubles.add(own::troubles));
        context.lifetime.repeat("troubles", ProcessTroubles.PERIOD, troubles);
        context.lifetime.repeat("event-logs", LogWriter.PERIOD, () -> {
            if (context.takeover.isInCharge()) {
                logWriter.run();
                aggregator.flatMap(Aggregator::writes).ifPresent(source -> journal.publish(source, ofAggregator()));
            }
        });
    }

    private List<TroubleStatus> ofAggregator() {
        return troubles.now().stream()
                .filter(trouble -> Troubles.is(TroubleKind.AGGREGATOR_FAILING, trouble)
                        || (Troubles.is(TroubleKind.FILE_REFUSED, trouble) && !trouble.hasService()))
                .toList();
    }

    private List<Trouble> ofStore() {
        List<Trouble> found = new ArrayList<>();
        context.db
                .problem()
                .ifPresent(
                        problem -> found.add(
                                Trouble.of(
                                                TroubleKind.STORE_UNREACHABLE,
                                                Trouble.sentence(
                                                        "the routing DB cannot be reached, so routing tables are stale. Cause: "
                                                                + problem))
                                        .meanwhile("Clients keep the last ones, and do not learn of new endpoints.")
                                        .nextStep(
                                                "Pause deployments, and restart no client or worker. Check the store's quorum and disk.")));
        context.db
                .warnings()
                .byKind()
                .forEach((kind, text) -> found.add(Trouble.of(TroubleKind.STORE_NEEDS_CARE, text)
                        .about(StatusProtos.word(kind))
                        .meanwhile("Clients have what was last stored.")));
        return found;
    }

    private List<Trouble> unreadable() {
        Set<String> values = Set.copyOf(context.db.unreadable());
        return values.isEmpty()
                ? List.of()
                : List.of(Trouble.of(
                                TroubleKind.STORED_VALUE_UNREADABLE,
                                Trouble.count(values.size(), "value", "values") + " in the routing DB cannot be read.")
                        .affecting(Maps.asMap(values, value -> ""), none -> none)
                        .meanwhile("Clients keep what they last had.")
                        .nextStep("If an upgrade is under way, finish it. The log names every key."));
    }

    private List<Trouble> ofMemory() {
        List<Trouble> found = new ArrayList<>();
        context.sockets.memory().all().stream()
                .filter(MemoryBudget::isNearlyFull)
                .forEach(budget ->
                        found.add(Trouble.of(TroubleKind.MEMORY_NEARLY_FULL, "Memory is nearly full: " + budget + ".")
                                .about(StatusProtos.word(budget.share()))
                                .meanwhile("What is there is served, and more will be refused.")));
        return found;
    }
}
