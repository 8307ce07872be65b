package io.evenkeel.control.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.control.strategy.Strategies;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BandedClientsTest {
    @ParameterizedTest
    @CsvSource({"1, 1.06", "100, 1.035"})
    void aLargeFleetIsLevelWithOneGrpcClientAsWithMany(int clients, double most) {
        Simulation simulation = new Simulation(
                Models.scenario(
                        Models.servers(400, List.of(1.0, 1.3, 1.7), 16, false, 0.1),
                        Models.clients(clients, 0, 0.6, 0.2, 1),
                        Models.reports(0.03, 1, 1),
                        History.USUAL,
                        new Scenario.Routing(0, false, List.of(), List.of(), true),
                        List.of()),
                Strategies.builtIn(),
                History.PID,
                1);

        List<Frame> settled =
                Stream.generate(simulation::step).limit(80).toList().subList(40, 80);

        assertThat(settled.stream().mapToDouble(Frame::maxOverAvg).average().orElseThrow())
                .isLessThan(most);
        assertThat(settled).flatMap(frame -> frame.servers().values()).allMatch(server -> server.load() > 0.88);
    }
}
