package io.evenkeel.core.squeeze;

import com.google.common.collect.Comparators;
import io.evenkeel.api.Address;
import io.evenkeel.api.RaisedWeight;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.api.trouble.Troubles;
import io.evenkeel.control.capacity.CapacityEstimator;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.squeeze.Eligibility;
import io.evenkeel.control.squeeze.Squeeze;
import io.evenkeel.control.squeeze.Surroundings;
import io.evenkeel.core.trouble.EventLog;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.SqueezeOffer;
import io.evenkeel.proto.v1.SqueezeReport;
import io.evenkeel.proto.v1.SqueezeRequest;
import io.evenkeel.proto.v1.TroubleStatus;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one service's squeeze tests, one at a time, and says what its table is to carry.
 *
 * <p>Two leases end a test that has lost someone. The operator renews the request, or this class ends the test. This class
 * renews the {@link RaisedWeight}, or every worker's read side drops it. A test is never carried on by another owner.
 *
 * <p>The table has a raised weight, if only by a factor of 1, for as long as reports may show a test. That holds the control
 * law, on this owner and on the next. Guarded by its loop's monitor; times are monotonic nanoseconds.
 */
public final class SqueezeRunner {
    private static final Logger LOG = LoggerFactory.getLogger(SqueezeRunner.class);

    private static final int INTERVALS_TO_DEADLINE = 3;
    private static final Duration SHORTEST_DEADLINE = Duration.ofSeconds(6);
    /** One report shows the end of a test, and the next may be late. */
    private static final double PERIODS_TO_SETTLE = 2.5;

    /** The notices that say nothing of a service's health. */
    private static final Set<TroubleKind> HARMLESS =
            Set.of(TroubleKind.IMBALANCED, TroubleKind.SOURCE_DEGRADED, TroubleKind.ANNOTATION_IGNORED);

    /** The service, as its loop has it now. */
    public interface Service {
        ServiceConfig config();

        List<Pool> pools();

        /** Null while it has no endpoint. */
        @Nullable
        RoutingTable table();

        List<TroubleStatus> troubles();

        void raise(Optional<RaisedWeight> weight);

        CapacityEstimator capacity();

        void record(Event event);
    }

    private final Service service;

    private String nextId = newId();
    private SqueezeRequest request = SqueezeRequest.getDefaultInstance();
    private long renewedAt;
    /** The running one, or the last. */
    private @Nullable Squeeze test;

    private @Nullable RaisedWeight raised;
    /** From when reports no longer show the last test. */
    private long settledAt;

    public SqueezeRunner(Service service, long now) {
        this.service = service;
        settledAt = now;
    }

    /** Call whenever the loop starts from a stored table, which may have another owner's test, or its own from before. */
    public void restart(@Nullable RoutingTable stored, long now) {
        RaisedWeight inherited = stored == null ? null : stored.raised().orElse(null);
        Squeeze running = running();
        if (running != null) {
            running.abort("its service's loop started again");
            follow(running, now);
        } else if (inherited != null && raised == null) {
            // The log drops this if the test's own end is there.
            log(false, "The squeeze test of " + inherited.address() + " ended with a change of owner.");
            settle(inherited.address(), Duration.ZERO, now);
        }
        service.raise(Optional.ofNullable(raised));
    }

    /** With no address, it chooses one. */
    public SqueezeOffer offer(Optional<Address> wanted) {
        SqueezeOffer.Builder offer = SqueezeOffer.newBuilder().setId(nextId);
        Squeeze running = running();
        if (running != null) {
            return offer.setRefusal(
                            "a test of " + running.address() + " is running; wait, or end that with `evenkeel squeeze "
                                    + service.config().service() + " --stop`")
                    .build();
        }
        Surroundings now = surroundings();
        Address address = wanted.or(() -> Eligibility.choose(now)).orElse(null);
        if (address == null) {
            return offer.setRefusal("no endpoint is in rotation").build();
        }
        Eligibility.refusal(now, address).ifPresent(offer::setRefusal);
        return offer.setAddress(address.toString()).build();
    }

    /** Takes the stored request whenever that changes, or null once it is deleted. */
    public void request(@Nullable SqueezeRequest next, long now) {
        Squeeze running = running();
        if (running == null) {
            if (next != null && next.getId().equals(nextId)) {
                start(next, now);
            }
        } else if (next == null) {
            running.abort("an operator stopped it");
            follow(running, now);
        } else if (next.getId().equals(request.getId()) && !next.equals(request)) {
            request = next;
            renewedAt = now;
        }
    }

    /** Call after each round that was due. */
    public void round(long now) {
        Squeeze running = running();
        if (running == null) {
            if (raised != null && now - settledAt >= 0) {
                raise(null);
            }
            return;
        }
        if (raised != null
                && raised.factor() > 1
                && now - raised.serial() > raised.lasts().toNanos()) {
            running.abort("its weight could not be stored in time");
        } else if (now - renewedAt > SqueezeRequests.LEASE.toNanos()) {
            running.abort("its command has gone");
        } else if (now - settledAt >= 0) {
            running.round(surroundings(), now);
        }
        follow(running, now);
    }

    public SqueezeReport report() {
        SqueezeReport.Builder report = test == null
                ? SqueezeReport.newBuilder().setPhase("none")
                : SqueezeReports.of(test).setId(request.getId());
        return report.setService(service.config().service()).build();
    }

    private void start(SqueezeRequest asked, long now) {
        nextId = newId();
        Address address = Address.parse(asked.getAddress());
        Surroundings surroundings = surroundings();
        // The service may have changed since the offer. The operator's next attempt is then told how.
        if (Eligibility.refusal(surroundings, address).isEmpty()) {
            request = asked;
            renewedAt = now;
            test = new Squeeze(surroundings, address, asked.getSlowdown(), now);
            follow(test, now);
            log(true, asked.getOperator() + " began a squeeze test of " + address + ".");
        }
    }

    /** Has the table show what the test now wants. */
    private void follow(Squeeze changed, long now) {
        if (changed.phase() == Squeeze.Phase.ENDED) {
            tellCapacity(changed, now);
            log(false, SqueezeReports.ending(changed));
            settle(changed.address(), changed.reportPeriod(), now);
            return;
        }
        boolean stands = raised != null
                && raised.address().equals(changed.address())
                && raised.factor() == changed.factor()
                && (raised.factor() == 1
                        || now - raised.serial() < raised.lasts().toNanos() / INTERVALS_TO_DEADLINE);
        if (!stands) {
            raise(weight(changed.address(), changed.factor(), now));
        }
    }

    private void tellCapacity(Squeeze ended, long now) {
        CapacityEstimator capacity = service.capacity();
        ended.knee()
                .ifPresentOrElse(
                        knee -> capacity.limit(ended.address(), knee.rps(), knee.load(), now),
                        () -> ended.mostBorne()
                                .ifPresent(most -> capacity.raiseLimit(ended.address(), most.rps(), most.load(), now)));
    }

    private void settle(Address address, Duration reportPeriod, long now) {
        ServiceConfig config = service.config();
        Duration period = Collections.max(List.of(config.interval(), config.slowestSource(), reportPeriod));
        settledAt = now + (long) (PERIODS_TO_SETTLE * (double) period.toNanos());
        raise(weight(address, 1, now));
    }

    /** Its serial is the time at which it was made. */
    private RaisedWeight weight(Address address, double factor, long now) {
        Duration lasts =
                Comparators.max(SHORTEST_DEADLINE, service.config().interval().multipliedBy(INTERVALS_TO_DEADLINE));
        return new RaisedWeight(address, factor, lasts, now);
    }

    private void raise(@Nullable RaisedWeight next) {
        raised = next;
        service.raise(Optional.ofNullable(next));
    }

    private @Nullable Squeeze running() {
        return test == null || test.phase() == Squeeze.Phase.ENDED ? null : test;
    }

    private Surroundings surroundings() {
        ServiceConfig config = service.config();
        String trouble = service.troubles().stream()
                .filter(standing -> HARMLESS.stream().noneMatch(kind -> Troubles.is(kind, standing)))
                .min(Troubles.WORST_FIRST)
                .map(worst -> Troubles.title(worst.getKind()) + "; see `evenkeel status " + config.service() + "`")
                .orElse(null);
        RoutingTable table = service.table();
        return new Surroundings(config, service.pools(), table == null ? List.of() : table.endpoints(), trouble);
    }

    private void log(boolean began, String text) {
        String name = service.config().service();
        LOG.info("{}: {}", name, text);
        service.record(EventLog.event(System.currentTimeMillis(), "squeeze", began ? "squeeze" : "squeeze ended", text)
                .setService(name)
                .setBegan(began)
                .build());
    }

    private static String newId() {
        return UUID.randomUUID().toString();
    }
}
