package io.evenkeel.lab.realservers;

import static java.nio.file.StandardOpenOption.APPEND;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.transport.process.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Keeps both fleets under load, and samples them once a round. Each round is at once added to {@code rounds.csv}, and
 * Evenkeel's routing table of that moment to {@code tables.jsonl}, so a run that is cut short can still be studied.
 */
final class Recorder {
    private final Server serve;
    private final Settings settings;
    private final Path csv;
    private final Path tables;
    private final Side evenkeel;
    private final Side roundRobin;
    private final Stopwatch clock;
    private Duration sampledAt = Duration.ZERO;
    private int round;

    private record Side(Fleet fleet, Load load, List<Sample> rounds) {}

    Recorder(Lab lab, Server serve, HostPort envoy, Fleet evenkeel, Fleet roundRobin, Settings settings) {
        this.serve = serve;
        this.settings = settings;
        csv = lab.newFile("rounds.csv", "round,time,phase,fleet,machine,cores,requests,share,failed_in_fleet\n");
        tables = lab.newFile("tables.jsonl", "");
        this.evenkeel = startLoad(lab, envoy, evenkeel);
        this.roundRobin = startLoad(lab, envoy, roundRobin);
        // What happened while everything started belongs to no round.
        for (Side side : List.of(this.evenkeel, this.roundRobin)) {
            var unused = side.fleet.sample(side.load.takeFailed());
        }
        clock = Stopwatch.createStarted();
    }

    /** Waits for the end of the round. These rounds are as long as Evenkeel's, and not in step with them. */
    void round(String phase) throws IOException {
        Uninterruptibles.sleepUninterruptibly(
                sampledAt.plus(settings.interval()).minus(clock.elapsed()));
        sampledAt = clock.elapsed();
        round++;
        for (Side side : List.of(evenkeel, roundRobin)) {
            Sample sample = side.fleet.sample(side.load.takeFailed());
            side.rounds.add(sample);
            Files.write(csv, rows(phase, side.fleet, sample), APPEND);
        }
        String table = serve.table(Agents.SERVICE).map(JsonNode::toString).orElse("null");
        Files.writeString(tables, table + "\n", APPEND);
        if (roundRobin.rounds.size() >= settings.window()
                && new Series(roundRobin.rounds, settings.window()).overloaded(settings.rate())) {
            throw new Failure("bench real-servers: this host cannot keep up: in round " + round
                    + ", round robin too failed over a quarter of its requests; free two cores, or lower --rate");
        }
    }

    /** Makes a phase of the rounds since the last one. */
    Phase endPhase(String name, Phase.Kind kind, @Nullable Machine subject) {
        return new Phase(name, kind, subject, takeSeries(evenkeel), takeSeries(roundRobin));
    }

    private Series takeSeries(Side side) {
        Series series = new Series(List.copyOf(side.rounds), settings.window());
        side.rounds.clear();
        return series;
    }

    private List<String> rows(String phase, Fleet fleet, Sample sample) {
        List<String> rows = new ArrayList<>();
        for (Machine machine : Machine.values()) {
            rows.add(String.format(
                    Locale.ROOT,
                    "%d,%.2f,%s,%s,%s,%.4f,%d,%.4f,%d",
                    round,
                    sampledAt.toMillis() / 1000.0,
                    phase,
                    fleet.name(),
                    machine,
                    sample.cores(machine),
                    sample.requests().getOrDefault(machine, 0L),
                    sample.share(machine),
                    sample.failed()));
        }
        return rows;
    }

    private Side startLoad(Lab lab, HostPort envoy, Fleet fleet) {
        return new Side(fleet, lab.own(new Load(envoy, fleet.name(), settings.rate())), new ArrayList<>());
    }
}
