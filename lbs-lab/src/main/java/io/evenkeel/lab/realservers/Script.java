package io.evenkeel.lab.realservers;

import com.google.common.util.concurrent.Uninterruptibles;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.realservers.Phase.Kind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What is done to both fleets, at the same moments. The lab ends everything that it starts. */
final class Script {
    /** Each of these ends with {@link Series#SETTLED_ROUNDS}, by which time the fleet must be level. */
    private static final int ROUNDS_TO_LEVEL = 45;

    private static final int ROUNDS_TO_HEAL = 40;
    private static final int ROUNDS_TO_WARM = 25;

    private static final int ROUNDS_SICK = 15;

    /** A step of the script that can be left out. */
    enum Step {
        HEALTHY,
        HANG,
        BREAK,
        RESTART,
        REPLACE
    }

    private final List<Fleet> fleets;
    private final Recorder recorder;
    private final long mostRoundsToJoin;
    private final List<Phase> phases = new ArrayList<>();

    Script(Lab lab, Settings settings) throws IOException {
        Server serve = Server.start(lab, "serve");
        EndpointsFile file = new EndpointsFile(lab);
        Proxy proxy = new Proxy(lab, serve.xds(), file.definition());
        Fleet roundRobin = new Fleet(lab, proxy, file);
        Fleet evenkeel = new Fleet(lab, proxy, new Agents(lab, serve, settings));
        fleets = List.of(roundRobin, evenkeel);
        roundRobin.start(List.of(Machine.values()));
        // A cold load generator falls behind, and then sends a burst. It warms up on the fleet that learns nothing.
        Load warmUp = lab.own(new Load(proxy.listener(), roundRobin.name(), settings.rate()));
        evenkeel.start(List.of(Machine.values()));
        Lab.await("Envoy to have every server").until(this::allInRotation);
        warmUp.close();
        // What it left in the servers' queues has gone by then.
        Uninterruptibles.sleepUninterruptibly(Load.TIMEOUT);
        recorder = new Recorder(lab, serve, proxy.listener(), evenkeel, roundRobin, settings);
        mostRoundsToJoin = Lab.PATIENCE.dividedBy(settings.interval()) + 2;
    }

    /** The healthy phase always runs, since the others start from a level fleet. */
    List<Phase> run(Set<Step> steps) throws IOException {
        hold("healthy", Kind.SETTLES, null, ROUNDS_TO_LEVEL);
        if (steps.contains(Step.HANG)) {
            sickenAndHeal("hang", Machine.D);
        }
        if (steps.contains(Step.BREAK)) {
            sickenAndHeal("break", Machine.C);
        }
        if (steps.contains(Step.RESTART)) {
            // Node is back within a tenth of a second, so its agent may never see it gone.
            onBoth(fleet -> fleet.restart(Machine.A));
            hold("restart", Kind.SETTLES, Machine.A, ROUNDS_TO_WARM);
        }
        if (steps.contains(Step.REPLACE)) {
            replaceAll();
        }
        return phases;
    }

    /** The {@link Machine.Software} decides how it is sick. */
    private void sickenAndHeal(String name, Machine machine) throws IOException {
        onBoth(fleet -> fleet.on(machine).fallSick());
        hold(name, Kind.SICK, machine, ROUNDS_SICK);
        onBoth(fleet -> fleet.on(machine).heal());
        hold("after " + name, Kind.SETTLES, machine, ROUNDS_TO_HEAL);
    }

    /** A rolling update: each server goes at the end of the round in which Envoy learns of its successor. */
    private void replaceAll() throws IOException {
        System.err.println("replace");
        for (Machine machine : Machine.values()) {
            onBoth(fleet -> fleet.start(List.of(machine)));
            int waited = 0;
            do {
                if (++waited > mostRoundsToJoin) {
                    throw new IllegalStateException("Envoy never learned of the new " + machine);
                }
                recorder.round("replace");
            } while (!allInRotation());
            onBoth(fleet -> fleet.retire(machine));
        }
        phases.add(recorder.endPhase("replace", Kind.CHANGES, null));
        hold("after replace", Kind.SETTLES, null, ROUNDS_TO_LEVEL);
    }

    private void hold(String name, Kind kind, @Nullable Machine subject, int rounds) throws IOException {
        System.err.println(name + ": " + rounds + " rounds");
        for (int i = 0; i < rounds; i++) {
            recorder.round(name);
        }
        phases.add(recorder.endPhase(name, kind, subject));
    }

    private boolean allInRotation() {
        return fleets.stream().allMatch(Fleet::allInRotation);
    }

    private void onBoth(Action action) throws IOException {
        for (Fleet fleet : fleets) {
            action.apply(fleet);
        }
    }

    private interface Action {
        void apply(Fleet fleet) throws IOException;
    }
}
