package io.evenkeel.config.admin;

import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.yaml.Spelling;
import io.evenkeel.config.backup.Backup;
import io.evenkeel.config.merge.ConfigWriter;
import io.evenkeel.config.merge.ConfigWriter.Update;
import io.evenkeel.config.merge.Histories;
import io.evenkeel.config.merge.Merge;
import io.evenkeel.config.merge.Snapshot;
import io.evenkeel.config.merge.Submission;
import io.evenkeel.db.Condition;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.Stored;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.config.Revision;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredService.Accepted;
import io.evenkeel.db.config.StoredService.Origin;
import io.evenkeel.db.config.StoredService.Refusal;
import io.evenkeel.db.config.StoredSettings;
import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** The operations. Each blocks on the routing DB, and may throw what a {@link io.evenkeel.db.Folder} throws. */
public final class ConfigAdmin {
    /** The outcomes, and the errors of broken files that belong to no service. */
    public record Pushed(List<Outcome> outcomes, List<String> errors) {}

    /** The outcomes, and the stored services that the backup lacks, which are left as they are. */
    public record Restored(List<Outcome> outcomes, List<String> others) {}

    private final StoredSettings config;
    private final ConfigWriter writer;
    private final Histories histories;
    private final Clock clock;

    public ConfigAdmin(RoutingDb db, Clock clock) {
        this.config = new StoredSettings(db);
        this.writer = new ConfigWriter(config, Optional.empty());
        this.histories = new Histories(config);
        this.clock = clock;
    }

    public Snapshot list() {
        return Snapshot.read(config);
    }

    public StoredService get(String service) {
        return config.services().get(service).map(Stored::value).orElse(StoredService.none(service));
    }

    /** Oldest first, and ending with the one in effect. */
    public List<Revision> history(String service) {
        Revision current = accepted(get(service)).revision();
        List<Revision> history = new ArrayList<>(histories.before(current));
        history.add(current);
        return history;
    }

    public Pushed push(Submission submission, boolean dryRun) {
        Snapshot snapshot = list();
        Merge merge = new Merge(submission, snapshot.services(), now());
        List<Outcome> outcomes = new ArrayList<>();
        for (Outcome outcome :
                apply(merge.services(), snapshot, stored -> merge.decide(stored).next(), dryRun)) {
            Refusal refusal = merge.decide(outcome.before()).refusal();
            if (merge.isClaimed(outcome.after().service()) || !outcome.after().equals(outcome.before())) {
                outcomes.add(
                        refusal == null ? outcome : new Outcome(outcome.before(), outcome.after(), refusal.reason()));
            }
        }
        return new Pushed(outcomes, merge.strayErrors());
    }

    /** Puts an earlier revision's settings in effect, as a new revision, until the service's file next changes. */
    public Outcome rollback(String service, long number, String operator) {
        List<Revision> history = history(service);
        Revision target = history.stream()
                .filter(revision -> revision.number() == number)
                .findFirst()
                .orElseThrow(() -> new RefusedException(
                        service + " has no revision " + number + "; its history has "
                                + history.get(0).number() + " to "
                                + history.get(history.size() - 1).number(),
                        true));
        String cause = "rollback to " + number;
        return update(service, stored -> stored.with(hold(accepted(stored), target.config(), operator, cause)));
    }

    /** Ends a tombstone now. Also removes a value that holds only refusals, or is damaged. */
    public Outcome purge(String service) {
        try {
            get(service);
        } catch (UnreadableValueException e) {
            if (!e.newer()) {
                config.services().delete(service, Condition.atRevision(e.revision()));
            }
        }
        return update(service, stored -> {
            Accepted accepted = stored.accepted();
            if (accepted != null && accepted.tombstonedUntil() == null) {
                throw new RefusedException(
                        service + " has no tombstone; first delete "
                                + accepted.origin().file() + " from source "
                                + accepted.origin().source(),
                        false);
            }
            return StoredService.none(service);
        });
    }

    /** Hands a service to another source. Its settings stay as they are until that source's file arrives. */
    public Outcome transfer(String service, String source) {
        Submission.requireSource("source", source);
        return update(service, stored -> {
            Accepted old = accepted(stored);
            Origin origin = new Origin(source, old.origin().file(), old.origin().digest());
            return new StoredService(
                    service, new Accepted(old.revision(), origin, old.held(), old.tombstonedUntil()), Map.of());
        });
    }

    public Backup backup() {
        return Backup.take(config, now());
    }

    /**
     * A service that the store lacks comes back as it was, history and all. One that has other settings is rolled back to
     * the backup's, and stays with its present source.
     */
    public Restored restore(Backup backup, String operator, boolean dryRun) {
        Map<String, Backup.Service> saved = new HashMap<>();
        backup.services().forEach(service -> saved.put(service.name(), service));
        Snapshot snapshot = list();
        Instant now = now();
        String cause = "restore of the backup of " + backup.taken();
        if (!dryRun) {
            // Histories go first, so that a restore which is cut short can simply be run again.
            ConfigWriter.inParallel(backup.services(), service -> restoreHistory(service, snapshot));
        }
        UnaryOperator<StoredService> change = stored -> {
            Accepted backedUp =
                    Objects.requireNonNull(saved.get(stored.service())).accepted();
            Accepted present = stored.accepted();
            return stored.with(
                    present == null
                            ? withLiveTombstone(backedUp, now)
                            : hold(present, backedUp.revision().config(), operator, cause));
        };
        return new Restored(
                apply(saved.keySet(), snapshot, change, dryRun),
                snapshot.services().keySet().stream()
                        .filter(service -> !saved.containsKey(service))
                        .sorted()
                        .toList());
    }

    private boolean restoreHistory(Backup.Service saved, Snapshot snapshot) {
        Accepted present = snapshot.get(saved.name()).accepted();
        boolean belongs =
                present == null || present.revision().equals(saved.accepted().revision());
        if (belongs && snapshot.isWritable(saved.name())) {
            histories.replace(saved.name(), saved.history());
        }
        return belongs;
    }

    /** A tombstone that ran out while it lay in the backup would undo the restore at once. */
    private static Accepted withLiveTombstone(Accepted accepted, Instant now) {
        Instant until = accepted.tombstonedUntil();
        return until == null || until.isAfter(now)
                ? accepted
                : accepted.withTombstone(now.plus(Submission.DEFAULT_TOMBSTONE_TIME));
    }

    private Accepted hold(Accepted present, ServiceConfig settings, String operator, String cause) {
        if (present.revision().config().equals(settings)) {
            return present;
        }
        Revision revision = new Revision(present.revision().number() + 1, now(), operator, cause, settings);
        return new Accepted(revision, present.origin(), true, present.tombstonedUntil());
    }

    /** Gives an outcome for each of the services, in order of name. */
    private List<Outcome> apply(
            Collection<String> services, Snapshot snapshot, UnaryOperator<StoredService> change, boolean dryRun) {
        SortedMap<String, Outcome> outcomes = new TreeMap<>();
        for (String service : services) {
            StoredService before = snapshot.get(service);
            outcomes.put(
                    service,
                    snapshot.isWritable(service)
                            ? new Outcome(before, change.apply(before), null)
                            : new Outcome(before, before, service + " was stored by a newer Evenkeel; use that one"));
        }
        if (!dryRun) {
            for (Update update : writer.updateAll(snapshot.writable(services), snapshot.services(), change)) {
                outcomes.put(update.after().service(), new Outcome(update.before(), update.after(), null));
            }
        }
        return List.copyOf(outcomes.values());
    }

    private Outcome update(String service, UnaryOperator<StoredService> change) {
        Update update = writer.update(service, change);
        return new Outcome(update.before(), update.after(), null);
    }

    private Accepted accepted(StoredService stored) {
        Accepted accepted = stored.accepted();
        if (accepted == null) {
            throw unknown(stored.service());
        }
        return accepted;
    }

    /** The refusal for a service that has no stored settings. */
    public RefusedException unknown(String service) {
        String hint = Spelling.nearest(service, config.services().names())
                .filter(name -> !name.equals(service))
                .map(name -> "did you mean " + name + "?")
                .orElse("it has no valid service file");
        return new RefusedException("no settings are stored for " + service + "; " + hint, true);
    }

    private Instant now() {
        return clock.instant().truncatedTo(ChronoUnit.MILLIS);
    }
}
