package io.evenkeel.core.capacity;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.Balancer;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.zookeeper.EmbeddedZooKeeper;
import io.evenkeel.proto.v1.capacity.CapacityStatus;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Owners of one service, on a real store. Four endpoints at 80% need five, and one to lose. */
class CapacitiesTest {
    private static final String SERVICE = "cart";
    private static final Duration INTERVAL = ServiceConfig.DEFAULT_INTERVAL;

    private static RoutingDb db;
    private long now;

    private final class Owner {
        final MeterRegistry meters = new SimpleMeterRegistry();
        final Capacities capacities = new Capacities(db, () -> now, () -> Instant.ofEpochSecond(0, now), meters);
        final ServiceCapacity capacity = capacities.open(SERVICE);
        final Balancer balancer = new Balancer(ServiceConfig.defaults(SERVICE), Strategies.builtIn(), null, now);

        void play(int rounds, double cpu) {
            for (int round = 0; round < rounds; round++) {
                capacities.sync();
                roundWithoutStore(cpu);
            }
            capacities.sync();
        }

        void roundWithoutStore(double cpu) {
            now += INTERVAL.toNanos();
            for (int i = 1; i <= 4; i++) {
                Load load = new Load(cpu, null, null, null, 1000 * cpu, 0.0);
                var unused = balancer.report(Report.of(SERVICE, Address.parse("10.0.0." + i + ":80"), load), now);
            }
            var unusedRound = balancer.round(now);
            var unusedReview = balancer.review(balancer.summary(now), now);
            capacity.round(balancer.capacity(), INTERVAL, now);
        }

        CapacityStatus status() {
            return capacities.statuses(SERVICE).getServicesOrThrow(SERVICE);
        }

        Gauge needed() {
            return meters.find("evenkeel.endpoints.needed").gauge();
        }
    }

    @BeforeAll
    static void open(@TempDir Path folder) throws Exception {
        db = RoutingDb.embedded(EmbeddedZooKeeper.start(folder), new SimpleMeterRegistry());
    }

    @AfterAll
    static void close() {
        db.close();
    }

    @AfterEach
    void aServiceThatIsGoneLeavesNothingInTheStore() {
        new Owner().capacities.sweep(service -> true);

        assertThat(CapacityCodec.in(db).names()).isEmpty();
    }

    @Test
    void aNewOwnerAdvisesNothingUntilItHasReadThePeakAndThenAdvisesForThat() {
        new Owner().play(10, 0.8);
        Owner next = new Owner();

        for (int round = 0; round < 10; round++) {
            next.roundWithoutStore(0.7);
        }
        assertThat(next.needed()).isNull();
        assertThat(next.status().getReason()).contains("yet to read");

        next.play(5, 0.2);
        assertThat(next.status().getPeakRps()).isEqualTo(3200);
        assertThat(next.needed().value()).isEqualTo(6);
    }

    @Test
    void twoOwnersThatOverlapLoseNeitherOnesPeak() {
        Owner first = new Owner();
        Owner second = new Owner();
        second.play(1, 0.7);
        first.play(10, 0.9);
        second.play(10, 0.8);

        Owner third = new Owner();
        third.play(5, 0.2);

        assertThat(third.status().getPeakRps()).isEqualTo(3600);
    }

    @Test
    void theMetricIsWithdrawnWhenRoundsStopAndWhenTheServiceLeaves() {
        Owner owner = new Owner();
        owner.play(10, 0.8);

        now += 4 * INTERVAL.toNanos();
        owner.capacities.expire();
        assertThat(owner.needed()).isNull();

        owner.play(5, 0.8);
        assertThat(owner.needed().value()).isEqualTo(6);

        owner.capacities.close(SERVICE);
        owner.roundWithoutStore(0.8);
        assertThat(owner.needed()).isNull();
    }

    @Test
    void aSteadyServiceIsWrittenSeldom() {
        Owner owner = new Owner();

        owner.play(2 * 720, 0.8);

        assertThat(owner.meters
                        .counter("evenkeel.capacity.writes", "outcome", "written")
                        .count())
                .isBetween(2.0, 5.0);
    }
}
