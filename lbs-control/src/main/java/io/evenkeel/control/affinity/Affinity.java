package io.evenkeel.control.affinity;

import io.evenkeel.api.Address;
import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.PerMember;
import io.evenkeel.control.pools.Pool;
import io.evenkeel.control.signals.RoundSignals;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.statistics.Sample;
import io.evenkeel.control.strategy.Strategies;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Stands on both sides of the law, and without {@code affinity} does nothing.
 *
 * <p>Before it, {@link #learn} says that each load was measured under the endpoint's share of the requests. So the law learns the
 * machines, and a popular key that comes or goes is no news to it. After it, {@link #weigh} gives each endpoint as many keys as bring
 * the requests that the law asks for, and moves few to get there.
 *
 * <p>It has no checkpoint. A new owner starts from the published weights, and the first round shows their surplus again.
 */
public final class Affinity {
    /** The table does not say whose key spills, so a new owner gives it this long to show. */
    private static final int INHERITED_SPILL_ROUNDS = 12;

    private final Map<String, KeyBudget> budgets = new HashMap<>();

    private PerMember<KeyShare> shares = new PerMember<>();
    private int inheritedSpill;
    private boolean spilling;

    public Affinity(@Nullable RoutingTable published) {
        spilling = published != null
                && published
                        .clients()
                        .affinity()
                        .filter(AffinitySettings::spilling)
                        .isPresent();
        inheritedSpill = spilling ? INHERITED_SPILL_ROUNDS : 0;
    }

    /**
     * Follows the members. Call it before the others.
     *
     * @param weight a member's weight in the table; 0 if it has none
     */
    public void follow(ServiceConfig config, List<Member> rotation, List<Pool> pools, ToDoubleFunction<Member> weight) {
        if (config.clients().affinity().isEmpty()) {
            shares = new PerMember<>();
            spilling = false;
            return;
        }
        List<KeyShare> all = shares.of(rotation, member -> new KeyShare(member));
        budgets.keySet().retainAll(pools.stream().map(Pool::name).collect(Collectors.toSet()));
        for (Pool pool : pools) {
            // Pools may have split or merged, and only the table has one scale for all.
            double mean = Sample.of(pool.members(), member -> positive(weight.applyAsDouble(member)))
                    .mean();
            for (int row : pool.rows()) {
                double share = Math.log(positive(weight.applyAsDouble(rotation.get(row))) / mean);
                all.get(row).share = share;
                if (Double.isNaN(share) && mean > 0) {
                    all.get(row).startCold();
                }
            }
        }
    }

    /** Takes a round's signals, and returns them as the law should see them. */
    public RoundSignals learn(ServiceConfig config, List<Pool> pools, RoundSignals measured) {
        AffinitySettings affinity = config.clients().affinity().orElse(null);
        if (affinity == null) {
            return measured;
        }
        List<Signal> signals = new ArrayList<>(measured.signals());
        for (Pool pool : pools) {
            List<KeyShare> endpoints = of(pool);
            RequestShares requests = new RequestShares(endpoints, config);
            for (int i = 0; i < pool.size(); i++) {
                Signal signal = signals.get(pool.rows()[i]);
                KeyShare endpoint = endpoints.get(i);
                endpoint.failing = signal.health() == Signal.Health.FAILING;
                // Prompts differ too much in cost for their number to say anything.
                signal = affinity.key() == AffinitySettings.KeySource.PROMPT ? signal : requests.learn(i, signal);
                signal = endpoint.isCold() ? signal.asCold() : signal;
                signals.set(pool.rows()[i], endpoint.isPinned() ? signal.asOld() : signal);
            }
        }
        return new RoundSignals(signals, measured.baselines(), measured.quiet());
    }

    /**
     * Starts a round, with or without signals: clients' reports are enough to show a hot key.
     *
     * @param inForce by row, the log of the weight that clients are thought to be using
     * @return whether clients must now begin or cease to spill
     */
    public boolean beginRound(ServiceConfig config, List<Pool> pools, double[] inForce) {
        AffinitySettings affinity = config.clients().affinity().orElse(null);
        if (affinity == null) {
            return false;
        }
        inheritedSpill = Math.max(0, inheritedSpill - 1);
        for (Pool pool : pools) {
            List<KeyShare> endpoints = of(pool);
            endpoints.forEach(KeyShare::beginRound);
            budget(pool).beginRound(config.interval(), endpoints);
            if (affinity.key() != AffinitySettings.KeySource.PROMPT) {
                RequestShares requests = new RequestShares(endpoints, config);
                for (int i = 0; i < pool.size(); i++) {
                    requests.findHotKey(i, inForce[pool.rows()[i]]);
                }
            }
        }
        boolean before = spilling;
        spilling = inheritedSpill > 0 || !hot().isEmpty();
        if (before != spilling) {
            shares.states().forEach(KeyShare::dropReserve);
        }
        return before != spilling;
    }

    /**
     * Turns shares of the requests into shares of the keys, in place. Weights that do not follow load are left as they are.
     *
     * @param warmth by row, the fraction of its weight that slow start and its clients' reports have left each member
     * @return whether any has moved, which clients must then be told
     */
    public boolean weigh(ServiceConfig config, List<Pool> pools, double[] weights, double[] warmth, double noise) {
        if (config.clients().affinity().isEmpty()) {
            return false;
        }
        boolean moved = false;
        boolean measured = Strategies.measuredPart(config.strategy()) > 0;
        for (Pool pool : pools) {
            List<KeyShare> endpoints = of(pool);
            double mean = Arrays.stream(pool.rows())
                    .mapToDouble(row -> weights[row])
                    .average()
                    .orElse(1);
            for (int i = 0; i < pool.size(); i++) {
                int row = pool.rows()[i];
                endpoints.get(i).setDue(Math.log(weights[row] / mean), warmth[row]);
            }
            if (measured) {
                moved |= budget(pool).move(endpoints, noise);
            } else {
                endpoints.forEach(endpoint -> endpoint.share = endpoint.due);
            }
            for (int i = 0; i < pool.size(); i++) {
                weights[pool.rows()[i]] = mean * Math.exp(endpoints.get(i).share);
            }
        }
        return moved;
    }

    /** By row, the logs of the published weights, as shares of the requests. */
    public double[] asRequests(double[] published) {
        List<KeyShare> all = shares.states();
        for (int row = 0; row < all.size(); row++) {
            published[row] += all.get(row).requestsOverKeys;
        }
        return published;
    }

    /** The settings as the table must have them. */
    public ServiceConfig forClients(ServiceConfig config) {
        return config.clients()
                .affinity()
                .filter(affinity -> affinity.spilling() != spilling)
                .map(affinity ->
                        config.withClients(config.clients().withAffinity(Optional.of(affinity.withSpilling(spilling)))))
                .orElse(config);
    }

    /** The endpoints that have a key which spills. */
    public Set<Address> hot() {
        return shares.states().stream()
                .filter(endpoint -> endpoint.hotKey.isSpilling())
                .map(endpoint -> endpoint.member.address())
                .collect(Collectors.toSet());
    }

    private List<KeyShare> of(Pool pool) {
        return Arrays.stream(pool.rows()).mapToObj(shares.states()::get).toList();
    }

    private KeyBudget budget(Pool pool) {
        return budgets.computeIfAbsent(pool.name(), name -> new KeyBudget());
    }

    private static double positive(double weight) {
        return weight > 0 ? weight : Double.NaN;
    }
}
