package io.evenkeel.lab.performance.push;

import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.lab.performance.load.Subscriber;
import java.io.IOException;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "fan-out", description = "One service of 100 endpoints changes, and 10,000 streams are told.")
public final class FanOutBenchmark extends Experiment {
    @Mixin
    private Race race = new Race();

    public static void main(String[] args) {
        new FanOutBenchmark().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        // A smaller crowd gets more pushes, since CPU time is counted in steps of 10 ms.
        return race.run(
                new Entrant.Work(
                        Subscriber.Protocol.SOTW,
                        1,
                        (int) (10_000 * scale),
                        1,
                        race.perConnection,
                        1,
                        Duration.ofMillis((long) (250 * scale))),
                (int) (10 / scale));
    }
}
