package io.evenkeel.lab.performance.push;

import io.evenkeel.lab.performance.Experiment;
import io.evenkeel.lab.performance.load.Subscriber.Protocol;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "many-services",
        description = "10,000 clients each follow 10 of 1,000 services, of which a tenth change each second.")
public final class ManyServicesBenchmark extends Experiment {
    @Mixin
    private Race race = new Race();

    @Option(names = "--protocols", split = ",", description = "Either of sotw and delta. Default: both.")
    private List<Protocol> protocols = List.of(Protocol.values());

    @Option(names = "--pushes", description = "In each trial. Default: ${DEFAULT-VALUE}.")
    private int pushes = 5;

    @Option(names = "--period", description = "Between pushes. Default: 1s.")
    private Duration period = Duration.ofSeconds(1);

    public static void main(String[] args) {
        new ManyServicesBenchmark().exit(args);
    }

    @Override
    protected boolean run(double scale) throws IOException {
        boolean met = true;
        for (Protocol protocol : protocols) {
            met &= race.run(
                    new Entrant.Work(
                            protocol,
                            (int) (1_000 * scale),
                            (int) (10_000 * scale),
                            10,
                            race.perConnection,
                            (int) (100 * scale),
                            period),
                    pushes);
        }
        return met;
    }
}
