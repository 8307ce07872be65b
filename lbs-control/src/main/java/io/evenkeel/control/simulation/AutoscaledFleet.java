package io.evenkeel.control.simulation;

import io.evenkeel.control.simulation.Scenario.Event;
import io.evenkeel.control.strategy.Strategies;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A {@link Simulation} whose machines a {@link ModelAutoscaler} starts and stops, the newest going first. Machine number n has
 * the same speed under every strategy and target, but each start is at a new address on a new host, so the balancer has to
 * learn it afresh.
 */
final class AutoscaledFleet {
    /** Beyond the autoscaler's own delays, the time that the balancer has before figures count. */
    private static final int SETTLING = 10 * Bill.MINUTE;

    private enum State {
        OFF,
        STARTING,
        SERVING,
        DRAINING
    }

    private final Simulation simulation;
    private final ModelAutoscaler autoscaler;
    private final Autoscaling settings;
    private final int target;
    private final int leadIn;
    private final int rounds;
    private final int drain;
    private final List<Machine> machines = new ArrayList<>();
    private int round;

    AutoscaledFleet(
            Scenario scenario,
            Autoscaling settings,
            int target,
            Strategies strategies,
            Map<String, Double> strategy,
            long seed,
            int rounds) {
        this.settings = settings;
        this.target = target;
        this.rounds = rounds;
        int count = scenario.servers().count();
        leadIn = SETTLING + settings.stabilization() + 2 * settings.startUp();
        drain = scenario.clients().delay() + 1;
        simulation =
                new Simulation(extend(scenario, settings.max(), leadIn, rounds), strategies, strategy, seed, count);
        autoscaler = new ModelAutoscaler(settings, target, count);
        for (int number = 0; number < settings.max(); number++) {
            machines.add(new Machine(number, number < count ? State.SERVING : State.OFF));
        }
    }

    Bill play() {
        Bill.Builder bill = new Bill.Builder(target);
        for (; round < leadIn + rounds; round++) {
            if (round % ModelAutoscaler.PERIOD == 0) {
                double[] cpu = machines.stream()
                        .filter(Machine::hasFigure)
                        .mapToDouble(Machine::figure)
                        .toArray();
                autoscaler.decide(round, cpu.length, Arrays.stream(cpu).sum());
            }
            machines.forEach(Machine::follow);
            simulation.play();
            int paidFor = 0;
            double overMinute = 0;
            double overRound = 0;
            for (Machine machine : machines) {
                overRound = Math.max(overRound, machine.record());
                overMinute = Math.max(overMinute, machine.overMinute());
                paidFor += machine.state == State.OFF ? 0 : 1;
            }
            if (round >= leadIn) {
                bill.add(paidFor, overMinute, overRound);
            }
        }
        return bill.build();
    }

    /** Room for {@code most} machines, and the first round's demand for {@code leadIn} rounds beforehand. */
    private static Scenario extend(Scenario scenario, int most, int leadIn, int rounds) {
        Scenario.Servers servers = scenario.servers();
        Scenario.Clients clients = scenario.clients();
        List<Double> curve = IntStream.range(-leadIn, rounds)
                .mapToObj(round -> clients.demandIn(Math.max(0, round)))
                .toList();
        return new Scenario(
                new Scenario.Servers(most, servers.hardware(), servers.workers(), servers.byCores(), servers.costs()),
                new Scenario.Clients(
                        clients.count(), clients.subset(), clients.utilization(), 0, clients.delay(), curve),
                scenario.reports(),
                scenario.metrics(),
                scenario.routing(),
                scenario.events().stream()
                        .map(e -> new Event(e.at() + leadIn, e.kind(), e.first(), e.count(), e.value()))
                        .toList());
    }

    private final class Machine {
        private final int number;

        /** The last minute's loads, by round modulo its length. */
        private final double[] loads = new double[Bill.MINUTE];

        private State state;
        private int since;

        Machine(int number, State state) {
            this.number = number;
            this.state = state;
        }

        /** Moves towards what the autoscaler wants. */
        void follow() {
            boolean wanted = number < autoscaler.replicas();
            if (state == State.DRAINING && round - since >= drain) {
                simulation.stop(number);
                enter(State.OFF);
            }
            if (state == State.OFF && wanted) {
                enter(State.STARTING);
            }
            if (state == State.STARTING && !wanted) {
                enter(State.OFF);
            } else if (state == State.STARTING && round - since >= settings.startUp()) {
                simulation.start(number);
                enter(State.SERVING);
            } else if (state == State.SERVING && !wanted) {
                simulation.drain(number);
                enter(State.DRAINING);
            }
        }

        /** Notes the round's load, and returns it. */
        double record() {
            double load = simulation.load(number);
            loads[round % loads.length] = load;
            return load;
        }

        double overMinute() {
            double sum = 0;
            for (double load : loads) {
                sum += load;
            }
            return sum / loads.length;
        }

        boolean hasFigure() {
            return state == State.SERVING && round - since >= 2 * ModelAutoscaler.PERIOD;
        }

        /** As metrics-server has it: CPU over one period, which ended a period ago. */
        double figure() {
            double sum = 0;
            for (int ago = ModelAutoscaler.PERIOD + 1; ago <= 2 * ModelAutoscaler.PERIOD; ago++) {
                sum += Math.min(1, loads[(round - ago) % loads.length]);
            }
            return sum / ModelAutoscaler.PERIOD;
        }

        private void enter(State next) {
            state = next;
            since = round;
        }
    }
}
