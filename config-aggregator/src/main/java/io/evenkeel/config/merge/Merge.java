package io.evenkeel.config.merge;

import io.evenkeel.api.Limits;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.config.file.ServiceFile;
import io.evenkeel.db.config.Revision;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredService.Accepted;
import io.evenkeel.db.config.StoredService.Origin;
import io.evenkeel.db.config.StoredService.Refusal;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a submission makes of each service. Services are decided one by one, so a mistake stays with its own, and
 * deciding again on the result changes nothing, so a merge may be cut short or repeated.
 */
public final class Merge {
    private static final int MAX_REASON_LINES = 20;

    /** What to store, and why the source's file is not in effect, if it is not. */
    public record Decision(StoredService next, @Nullable Refusal refusal) {}

    private final Submission submission;
    private final Instant now;
    private final Claims claims;
    private final Set<String> paths;
    private final SortedSet<String> services = new TreeSet<>();
    private final Set<String> pastLimit = new HashSet<>();

    public Merge(Submission submission, Map<String, StoredService> stored, Instant now) {
        this.submission = submission;
        this.now = now;
        this.claims = new Claims(submission, stored);
        this.paths = submission.files().stream().map(ServiceFile::path).collect(Collectors.toSet());
        services.addAll(stored.keySet());
        services.addAll(claims.services());
        services.stream()
                .filter(service -> !stored.containsKey(service))
                .skip(Math.max(0, Limits.SERVICES - stored.size()))
                .forEach(pastLimit::add);
    }

    /** Every service that is stored or claimed. */
    public SortedSet<String> services() {
        return services;
    }

    public boolean isClaimed(String service) {
        return claims.services().contains(service) && !pastLimit.contains(service);
    }

    /** The errors of files that are refused, and for which no service can show why. */
    public List<String> strayErrors() {
        String full = "the limit of " + Limits.SERVICES + " services is reached";
        return Stream.concat(
                        claims.strays().stream().map(file -> refuse(List.of(file))),
                        pastLimit.stream()
                                .map(service -> refuse(filesOf(service).get(0), full)))
                .map(Refusal::reason)
                .distinct()
                .sorted()
                .toList();
    }

    public Decision decide(StoredService stored) {
        String service = stored.service();
        List<ServiceFile> sure = claims.sure(service);
        List<ServiceFile> files = filesOf(service);
        Accepted accepted = stored.accepted();
        if (files.isEmpty()) {
            return new Decision(unclaimed(stored), null);
        }
        if (pastLimit.contains(service)) {
            return new Decision(stored, null);
        }
        if (accepted != null && !isOurs(accepted)) {
            if (!hasExpired(accepted)) {
                Refusal refusal = sure.isEmpty() ? refuse(files) : refuseAsForeign(files.get(0), service, accepted);
                return new Decision(submission.watched() ? withRefusal(stored, refusal) : stored, refusal);
            }
            accepted = null;
        }
        ServiceFile holder = holder(files, accepted);
        Refusal refusal = sure.size() > 1 ? refuse(ServiceFile.withClashes(sure)) : null;
        if (holder != null && holder.config() != null) {
            Accepted next = accept(holder, holder.config(), accepted);
            // Sources that are still at it will put their refusals back.
            boolean revised = accepted == null || !next.revision().equals(accepted.revision());
            stored = new StoredService(service, next, revised ? Map.of() : stored.refusals());
        } else {
            stored = stored.with(accepted == null ? null : accepted.withTombstone(null));
            refusal = refusal != null ? refusal : refuse(files);
        }
        return new Decision(withRefusal(stored, refusal), refusal);
    }

    private List<ServiceFile> filesOf(String service) {
        return claims.sure(service).isEmpty() ? claims.guessed(service) : claims.sure(service);
    }

    /** Of several files, the one that had the service keeps it, so a stray copy cannot freeze its owner out. */
    private static @Nullable ServiceFile holder(List<ServiceFile> files, @Nullable Accepted accepted) {
        return files.stream()
                .filter(file -> files.size() == 1
                        || (accepted != null
                                && file.path().equals(accepted.origin().file())))
                .findFirst()
                .orElse(null);
    }

    private Accepted accept(ServiceFile file, ServiceConfig config, @Nullable Accepted before) {
        Origin origin = new Origin(submission.source(), file.path(), file.digest());
        if (before != null) {
            boolean held = before.held() && before.origin().digest().equals(file.digest());
            if (held || before.revision().config().equals(config)) {
                return new Accepted(before.revision(), origin, held, null);
            }
        }
        long number = before == null ? 1 : before.revision().number() + 1;
        return new Accepted(new Revision(number, now, submission.source(), file.path(), config), origin, false, null);
    }

    private StoredService unclaimed(StoredService stored) {
        Refusal ours = stored.refusals().get(submission.source());
        StoredService next = ours != null && covers(ours.file()) ? withRefusal(stored, null) : stored;
        Accepted accepted = next.accepted();
        if (accepted == null) {
            return next;
        }
        if (isOurs(accepted) && covers(accepted.origin().file()) && needsTombstone(accepted)) {
            return next.with(accepted.withTombstone(now.plus(submission.tombstoneTime())));
        }
        // Any source may clear an expired tombstone: a pipeline that has pushed is not around to do it.
        return hasExpired(accepted) ? next.with(null) : next;
    }

    /** A folder with no files at all was probably unmounted, so its tombstones are renewed before they can expire. */
    private boolean needsTombstone(Accepted accepted) {
        Instant until = accepted.tombstonedUntil();
        return until == null
                || (paths.isEmpty()
                        && until.isBefore(now.plus(submission.tombstoneTime().dividedBy(2))));
    }

    private boolean hasExpired(Accepted accepted) {
        return accepted.tombstonedUntil() != null && !now.isBefore(accepted.tombstonedUntil());
    }

    private boolean isOurs(Accepted accepted) {
        return accepted.origin().source().equals(submission.source());
    }

    /** Whether the submission speaks for this path, by having a file there or by having none. */
    private boolean covers(String path) {
        return paths.contains(path) || submission.folders().stream().anyMatch(path::startsWith);
    }

    private StoredService withRefusal(StoredService stored, @Nullable Refusal refusal) {
        if (Objects.equals(refusal, stored.refusals().get(submission.source()))) {
            return stored;
        }
        Map<String, Refusal> refusals = new HashMap<>(stored.refusals());
        refusals.compute(submission.source(), (source, before) -> refusal);
        return new StoredService(stored.service(), stored.accepted(), refusals);
    }

    private static Refusal refuseAsForeign(ServiceFile file, String service, Accepted theirs) {
        return refuse(
                file,
                "service " + service + " belongs to source " + theirs.origin().source() + ", which has it from "
                        + theirs.origin().file() + "; choose another name, or ask for `evenkeel config transfer`");
    }

    private static Refusal refuse(ServiceFile file, String reason) {
        return new Refusal(file.path(), file.path() + ": " + reason);
    }

    private static Refusal refuse(List<ServiceFile> files) {
        List<String> lines = files.stream()
                .flatMap(file -> file.problems().stream().map(problem -> problem.describe(file.path())))
                .toList();
        String reason = String.join("\n", lines.subList(0, Math.min(lines.size(), MAX_REASON_LINES)));
        return new Refusal(
                files.get(0).path(),
                lines.size() > MAX_REASON_LINES ? reason + "\nand more, which `evenkeel check` lists" : reason);
    }
}
