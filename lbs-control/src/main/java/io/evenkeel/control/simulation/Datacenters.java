package io.evenkeel.control.simulation;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.evenkeel.api.OverflowSettings;
import io.evenkeel.control.overflow.Overflow;
import io.evenkeel.control.strategy.Strategies;
import io.evenkeel.proto.v1.pools.DatacenterLoad;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.SplittableRandom;

/** Model fleets in several datacenters, each with its own {@link Balancer} and {@link Overflow}. */
public final class Datacenters {
    public record Site(String name, Scenario scenario, Optional<OverflowSettings> overflow) {}

    /**
     * One datacenter in one round.
     *
     * @param demand its own clients' traffic, over its capacity
     * @param load its endpoints' mean, which is above 1 if they are offered more than they can do
     * @param shares by datacenter, the fractions of that traffic which went there
     */
    public record State(double demand, double load, Map<String, Double> shares) {
        public double leaving() {
            return shares.values().stream().mapToDouble(share -> share).sum();
        }
    }

    /** Carries one datacenter's load to another. */
    public interface Link {
        Link PROMPT = round -> OptionalInt.of(0);

        /** How many rounds late the answer to a question of this round is; empty if it is lost. */
        OptionalInt delay(int round);
    }

    private record Answer(int due, Runnable arrival) {}

    private final class Running {
        final Simulation fleet;
        final Overflow overflow;

        /** The shares of the last few rounds. Clients act on the oldest. */
        final Deque<Map<String, Double>> onTheirWay;

        Running(Site site, Simulation fleet) {
            this.fleet = fleet;
            overflow = new Overflow(site.name(), Map.of(), 1);
            overflow.configure(site.overflow());
            onTheirWay = new ArrayDeque<>(
                    Collections.nCopies(site.scenario().clients().delay(), Map.of()));
        }

        /** Call once a round. */
        Map<String, Double> leaving() {
            onTheirWay.add(overflow.asWeights(fleet.balancer().heard()));
            Map<String, Double> away = onTheirWay.remove();
            double all = away.values().stream().mapToDouble(share -> share).sum();
            return Map.copyOf(Maps.transformValues(away, share -> share / (all + (1 - all) * fleet.alive())));
        }

        void decide() {
            long now = fleet.now();
            overflow.step(fleet.balancer().load(now), sites.keySet(), now);
            for (String name : overflow.receivers()) {
                Running receiver = requireNonNull(sites.get(name));
                DatacenterLoad load =
                        receiver.overflow.describe(receiver.fleet.balancer().load(now));
                link.delay(round)
                        .ifPresent(
                                delay -> answers.add(new Answer(round + delay, () -> overflow.hear(name, load, now))));
            }
        }
    }

    private final Map<String, Running> sites = new LinkedHashMap<>();
    private final List<Answer> answers = new ArrayList<>();
    private final Link link;
    private int round;

    public Datacenters(List<Site> all, Link link, Strategies strategies, Map<String, Double> strategy, long seed) {
        this.link = link;
        SplittableRandom seeds = new SplittableRandom(seed);
        all.forEach(site -> sites.put(
                site.name(),
                new Running(site, new Simulation(site.scenario(), strategies, strategy, seeds.nextLong()))));
    }

    /** Plays one round, and returns each datacenter's state, in the order given. */
    public List<State> step() {
        Map<String, Double> traffic = new HashMap<>();
        List<State> offered = new ArrayList<>();
        sites.forEach((name, site) -> {
            double demand = site.fleet.beginRound();

            State state = new State(demand / site.fleet.capacity(), 0, site.leaving());
            state.shares().forEach((receiver, share) -> traffic.merge(receiver, share * demand, Double::sum));
            traffic.merge(name, (1 - state.leaving()) * demand, Double::sum);
            offered.add(state);
        });
        List<State> states = new ArrayList<>();
        sites.forEach((name, site) -> {
            site.fleet.serve(traffic.getOrDefault(name, 0.0));
            State state = offered.get(states.size());
            states.add(new State(state.demand(), site.fleet.meanLoad(), state.shares()));
        });
        sites.values().forEach(Running::decide);
        answers.stream()
                .filter(answer -> answer.due() == round)
                .forEach(answer -> answer.arrival().run());
        answers.removeIf(answer -> answer.due() == round);
        round++;
        return states;
    }
}
