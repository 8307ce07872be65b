package io.evenkeel.control.squeeze;

import com.google.common.collect.Lists;
import io.evenkeel.api.Address;
import io.evenkeel.api.ClientSettings;
import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.RaisedWeight;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.squeeze.HarmDetector.Window;
import io.evenkeel.control.squeeze.SqueezeStep.Measured;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One squeeze test, as a state machine: rounds go in, and the factor for one endpoint's weight comes out.
 *
 * <pre>baseline → climbing ⇄ recovering → ended</pre>
 *
 * <p>Each step gives the endpoint at most 5% more of its pool's traffic than it has just borne, so any step can be left in force, and less while the test has seen few requests. At
 * the first {@link Sign} of harm it goes back to its ordinary weight. Harm may be a passing pause, so once it has recovered it
 * climbs again from a little lower, until two climbs agree on the {@link Knee}.
 *
 * <p>Every {@code now} is in nanoseconds on one monotonic clock. Not thread-safe.
 */
public final class Squeeze {
    public static final double DEFAULT_SLOWDOWN = 3;
    /** Shorter than the half hour after which the shipped alert on imbalance fires. */
    public static final Duration LONGEST = Duration.ofMinutes(25);

    private static final double LEAST_SLOWDOWN = 1.5;
    private static final double MOST_SLOWDOWN = 10;

    private static final double STEP = 1.05;
    private static final double STEP_NEAR_LIMIT = 1.025;
    private static final double LEAST_STEP = 1.01;
    /** The others keep the rest, to be compared with. */
    private static final double MOST_SHARE = 0.9;

    /** Another climb starts from this fraction of the last rate that it bore. */
    private static final double RESTART = 0.93;

    /** Longer than clients eject an endpoint for. */
    private static final Duration LONGEST_RECOVERY = Duration.ofMinutes(1);

    private static final int MOST_CLIMBS = 4;

    /** Of its pool's requests, over the whole test. */
    private static final double MOST_FAILURES = 0.001;

    private static final double FAILURES_FOR_ANOTHER_CLIMB = MOST_FAILURES / 5;
    /** One shows the harm, and it may have been under way for most of another when it arrives. */
    private static final double MEASUREMENTS_TO_REACT = 2;

    public enum Phase {
        BASELINE,
        CLIMBING,
        RECOVERING,
        ENDED
    }

    /** A step that did no harm. */
    private record Borne(double factor, FigureSums figures) {}

    private final Member member;
    private final long startedAt;
    /** The first counts its requests. */
    private final List<HarmDetector> detectors;

    private final Plateau plateau = new Plateau();
    private final InflightCeiling ceiling = new InflightCeiling();
    private final List<SqueezeStep> steps = new ArrayList<>();
    /** From the baseline up. */
    private final List<Borne> ladder = new ArrayList<>();

    private Phase phase = Phase.BASELINE;
    private double factor = 1;
    /** Of its pool's weight, without the factor, when this step began. */
    private double share;

    private long stepAt;
    private int climbs;
    private @Nullable Knee knee;
    private String outcome = "";
    private boolean aborted;

    /**
     * {@link Eligibility} must have no objection.
     *
     * @param slowdown the multiple of its usual latency that counts as harm
     */
    public Squeeze(Surroundings service, Address address, double slowdown, long now) {
        member = service.member(address).orElseThrow();
        share = service.share(member);
        startedAt = now;
        stepAt = now;
        detectors = Stream.of(Viewpoint.values())
                .filter(view -> view.sees(member))
                .map(view -> new HarmDetector(view, checkedSlowdown(slowdown), now))
                .toList();
    }

    public static double checkedSlowdown(double slowdown) {
        if (!(slowdown >= LEAST_SLOWDOWN && slowdown <= MOST_SLOWDOWN)) {
            throw new InvalidValueException("slowdown", slowdown, "a number from 1.5 to 10");
        }
        return slowdown;
    }

    /** Call after each round that was due, until it has ended. */
    public void round(Surroundings service, long now) {
        List<Member> pool = service.poolOf(member);
        if (pool.isEmpty()) {
            abort(member.address() + " has restarted, or left the rotation");
            return;
        }
        for (HarmDetector detector : detectors) {
            if (detector.measure(member, pool, now) && detector.equals(counter())) {
                plateau.measured(traffic(detector.latest()));
                ceiling.measured(detector.latest().own().inflight());
            }
        }
        Sign sign = phase == Phase.RECOVERING ? null : sign();
        if (sign != null) {
            backOff(sign, now);
        } else if (phase == Phase.RECOVERING) {
            recover(service, now);
        } else {
            danger(service, now).ifPresentOrElse(this::abort, () -> climb(service, now));
        }
    }

    /** Ends it early. {@code reason} is a clause. A knee that was not confirmed is dropped. */
    public void abort(String reason) {
        if (phase != Phase.ENDED) {
            aborted = true;
            endWithoutKnee(reason);
        }
    }

    public Address address() {
        return member.address();
    }

    public Phase phase() {
        return phase;
    }

    /** What to multiply the endpoint's weight by. */
    public double factor() {
        return factor;
    }

    /** Those that have ended, the baseline first. */
    public List<SqueezeStep> steps() {
        return List.copyOf(steps);
    }

    /** Empty until it has ended, and then if it found none. */
    public Optional<Knee> knee() {
        return phase == Phase.ENDED ? Optional.ofNullable(knee) : Optional.empty();
    }

    /** The busiest step that did no harm. */
    public Optional<Measured> mostBorne() {
        return steps.stream()
                .filter(step -> step.sign() == null)
                .map(SqueezeStep::endpoint)
                .max(Comparator.comparingDouble(Measured::rps));
    }

    /** Why it ended, as a clause; empty until it has. */
    public String outcome() {
        return outcome;
    }

    /** If not, and it has ended without a knee, it ran out of traffic. */
    public boolean wasAborted() {
        return aborted;
    }

    /** Whether its rates are those of the clients that report, who may be only a part. */
    public boolean isCountedByClients() {
        return counter().view() == Viewpoint.CLIENTS;
    }

    /** If not, what waits or fails outside the endpoint shows only once its throughput stops rising. */
    public boolean isWatchedByClients() {
        return detectors.get(detectors.size() - 1).view() == Viewpoint.CLIENTS;
    }

    /** The fraction of its pool's requests that have failed because of it. */
    public double failedShare() {
        return detectors.stream()
                .filter(detector -> detector.excessFailures() > 0)
                .mapToDouble(
                        detector -> detector.excessFailures() / detector.whole().requests())
                .max()
                .orElse(0);
    }

    /** How often the endpoint is heard of. Its figures show a weight for about that long after it has ended. */
    public Duration reportPeriod() {
        return Duration.ofNanos(
                member.evidence().isEmpty() ? 0 : member.evidence().cadence().periodOr(0));
    }

    private @Nullable Sign sign() {
        return detectors.stream()
                .map(HarmDetector::sign)
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElse(factor > 1 && !isWatchedByClients() && ceiling.isReached() ? Sign.CONCURRENCY : null);
    }

    private Optional<String> danger(Surroundings service, long now) {
        if (now - startedAt > LONGEST.toNanos()) {
            return Optional.of("it ran for its limit of " + Durations.format(LONGEST));
        }
        if (!counter().view().sees(member)) {
            return Optional.of("the figures of " + member.address() + " have stopped");
        }
        // That would be a second step on top of this one.
        if (factor > 1 && service.share(member) > STEP * share) {
            return Optional.of("endpoints have left its pool");
        }
        return Eligibility.trouble(service, member).or(() -> Eligibility.missingFigures(member));
    }

    private void climb(Surroundings service, long now) {
        if (!watching().allMatch(HarmDetector::isComplete)) {
            return;
        }
        if (watching().anyMatch(HarmDetector::haveOthersSlowed)) {
            abort("the other endpoints have slowed down too");
            return;
        }
        Window step = counter().step();
        share = service.share(member);
        double raised = shareUnder(factor);
        boolean flat = plateau.isReached(raised, traffic(step), step.own().count());
        if (flat && mayHideAQueue(service)) {
            backOff(Sign.THROUGHPUT, now);
            return;
        }
        record(null, now);
        ladder.add(new Borne(factor, step.own()));
        double aim = raised
                * Math.min(affordableStep(), watching().anyMatch(HarmDetector::isStrained) ? STEP_NEAR_LIMIT : STEP);
        // From a caller of every shard, its traffic rises by nearly as much as its weight does.
        double next = factor * (service.pools().size() > 1 ? aim / raised : odds(aim) / odds(raised));
        if (flat) {
            endWithoutKnee("its clients send it no more traffic, whatever its weight");
        } else if (aim > MOST_SHARE || next > RaisedWeight.MAX_FACTOR) {
            endWithoutKnee("the service has too little traffic to fill it");
        } else {
            begin(Phase.CLIMBING, next, now);
        }
    }

    /** The step that keeps failures within their bound even if all that it adds is refused until that is seen. */
    private double affordableStep() {
        Window whole = counter().whole();
        double allowed = (MOST_FAILURES - failedShare()) * whole.requests();
        FigureSums own = counter().step().own();
        return Math.max(LEAST_STEP, 1 + allowed / (MEASUREMENTS_TO_REACT * own.requests() / own.count()));
    }

    private void backOff(Sign sign, long now) {
        record(sign, now);
        if (ladder.isEmpty()) {
            abort("at its ordinary weight " + sign.words());
            return;
        }
        Knee found = Knee.between(
                ladder.get(ladder.size() - 1).figures(), counter().step().own(), sign);
        knee = knee == null ? found : knee.with(found);
        climbs++;
        if (knee.confirmed()) {
            end(knee.sign().words());
        } else {
            // Even if it is to climb no more: harm that outlasts the weight was not the weight's.
            begin(Phase.RECOVERING, 1, now);
        }
    }

    /** Troubles are not heeded meanwhile: the weight is the ordinary one, and they may be the last step's. */
    private void recover(Surroundings service, long now) {
        boolean recovered = watching().allMatch(HarmDetector::hasRecovered);
        boolean overdue = now - stepAt > LONGEST_RECOVERY.toNanos() && counter().hasSeenEnough();
        if (!counter().view().sees(member)
                || watching().anyMatch(HarmDetector::keepsFailing)
                || (overdue && !recovered)) {
            abort(member.address() + " has not recovered at its ordinary weight");
        } else if (recovered) {
            Sign sign = Objects.requireNonNull(knee).sign();
            // After an indirect sign, nobody knows what that climb has cost, or what another would.
            if (sign.isIndirect()
                    || climbs == MOST_CLIMBS
                    || failedShare() > FAILURES_FOR_ANOTHER_CLIMB
                    || service.trouble() != null) {
                end(sign.words());
            } else {
                climbAgain(service, now);
            }
        }
    }

    /** From a weight that it has borne, and a lower one if the service has since become busier or its pool smaller. */
    private void climbAgain(Surroundings service, long now) {
        share = service.share(member);
        // Its own rate still includes the queue that it has worked off.
        double poolRps =
                counter().step().others().meanRps() * (service.poolOf(member).size() - 1) / (1 - share);
        double safeRps = RESTART * ladder.get(ladder.size() - 1).figures().meanRps();
        int kept = ladder.size();
        while (kept > 1 && poolRps * shareUnder(ladder.get(kept - 1).factor()) > safeRps) {
            kept--;
        }
        ladder.subList(kept, ladder.size()).clear();
        plateau.restart();
        begin(Phase.CLIMBING, ladder.get(kept - 1).factor(), now);
    }

    /**
     * Where no client says what waits for it, traffic that followed the weight and then stopped may be a full server. It is
     * taken for one unless the settings give clients another reason to send no more.
     */
    private boolean mayHideAQueue(Surroundings service) {
        ClientSettings clients = service.config().clients();
        return !isWatchedByClients()
                && clients.picker() == ClientSettings.Picker.WEIGHTED
                && clients.subset().isEmpty()
                && !clients.zoneAffinity()
                && counter().step().own().meanRps()
                        > STEP * STEP * ladder.get(0).figures().meanRps();
    }

    /**
     * Its part of the demand. By their own counts a full server's share still rises, since the others lose what it leaves
     * unanswered. So without clients the demand is inferred from the others alone.
     */
    private double traffic(Window window) {
        return isWatchedByClients()
                ? window.share()
                : window.own().meanRps() / window.others().meanRps() * (1 - shareUnder(factor));
    }

    private void record(@Nullable Sign sign, long now) {
        List<Window> views = detectors.stream().map(HarmDetector::step).toList();
        steps.add(new SqueezeStep(
                factor,
                (now - stepAt) / 1e9,
                Measured.of(Lists.transform(views, Window::own)),
                Measured.of(Lists.transform(views, Window::others)),
                sign));
    }

    private void begin(Phase next, double nextFactor, long now) {
        phase = next;
        factor = nextFactor;
        stepAt = now;
        detectors.forEach(HarmDetector::nextStep);
    }

    /** Harm in an earlier climb has not come again. */
    private void endWithoutKnee(String reason) {
        knee = null;
        end(reason);
    }

    private void end(String reason) {
        phase = Phase.ENDED;
        factor = 1;
        outcome = reason;
    }

    private double shareUnder(double multiple) {
        return share * multiple / (1 - share + share * multiple);
    }

    private HarmDetector counter() {
        return detectors.get(0);
    }

    /** Clients may stop reporting, and are then not waited for. */
    private Stream<HarmDetector> watching() {
        return detectors.stream().filter(detector -> detector.view().sees(member));
    }

    private static double odds(double share) {
        return share / (1 - share);
    }
}
