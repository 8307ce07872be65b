package io.evenkeel.control.squeeze;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.math.Quantiles;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Squeezes fleets drawn at random, and prints a row of the manual's table. {@code -Dfleets} and {@code -Dseed} choose them. */
class RandomSqueezesTest {
    private static final int FLEETS = Integer.getInteger("fleets", 8);
    private static final long SEED = Long.getLong("seed", 0);

    enum Kind {
        POOL_THAT_QUEUES(0.9),
        POOL_THAT_SHEDS(0.9),
        /** Random arrivals triple its latency well before it is full. */
        ONE_THREAD(0.8),
        UNCOUNTED_QUEUE(0.9);

        /** The part of a server's greatest throughput that its limit should at least be. */
        final double least;

        Kind(double least) {
            this.least = least;
        }
    }

    @ParameterizedTest
    @EnumSource
    void limitsAreFoundInSmallStepsWithFewFailures(Kind kind) {
        List<Double> found = new ArrayList<>();
        List<Double> failed = new ArrayList<>();
        List<Double> minutes = new ArrayList<>();
        for (long seed = SEED; seed < SEED + FLEETS; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            SqueezedFleet fleet = draw(kind, random);
            double usual = fleet.rps;
            double[] drift = {0};
            Squeeze test = fleet.squeeze(running -> {
                drift[0] = 0.95 * drift[0] + 0.01 * random.nextGaussian();
                fleet.rps = usual * Math.exp(drift[0]);
            });

            test.knee()
                    .ifPresent(
                            knee -> found.add(knee.rps() / fleet.servers.get(0).capacity()));
            failed.add(fleet.failedShare());
            minutes.add(fleet.time() / 60);
            double borne = fleet.shares.get(SqueezedFleet.WARM_UP);
            for (double share : fleet.shares.subList(SqueezedFleet.WARM_UP, fleet.shares.size())) {
                assertThat(share).as("seed %d", seed).isLessThan(1.0501 * borne);
                borne = Math.max(borne, share);
            }
        }
        long near = found.stream().filter(part -> part >= 0.9 && part <= 1.1).count();
        long fewFailed = failed.stream().filter(part -> part < 0.001).count();
        System.out.printf(
                "| %s | %d of %d | %.2f, %.2f, %.2f | %d | %d | %.3f%% | %.0f |%n",
                kind,
                found.size(),
                FLEETS,
                Collections.min(found),
                Quantiles.median().compute(found),
                Collections.max(found),
                near,
                fewFailed,
                100 * Collections.max(failed),
                Quantiles.median().compute(minutes));

        int most = FLEETS * 9 / 10;
        assertThat(found).filteredOn(part -> part >= kind.least && part <= 1.1).hasSizeGreaterThanOrEqualTo(most);
        assertThat(fewFailed).isGreaterThanOrEqualTo(most);
    }

    private static SqueezedFleet draw(Kind kind, SplittableRandom random) {
        int workers = kind == Kind.ONE_THREAD ? 1 : random.nextInt(4, 33);
        double work = workers / random.nextDouble(50, 200);
        SqueezedFleet fleet = new SqueezedFleet(
                random.nextLong(), random.nextInt(4, 11), workers, work, random.nextDouble(0.35, 0.65));
        fleet.picksAtRandom = random.nextBoolean();
        fleet.spread = random.nextDouble(0.1, 0.7);
        if (kind == Kind.UNCOUNTED_QUEUE) {
            fleet.hideQueues();
            return fleet;
        }
        fleet.clientsReport = random.nextBoolean();
        if (fleet.clientsReport && random.nextBoolean()) {
            fleet.reports = SqueezedFleet::onlyCpu;
        }
        if (kind == Kind.POOL_THAT_SHEDS) {
            fleet.servers.forEach(server -> server.longestWait = 30 / server.capacity());
        }
        return fleet;
    }
}
