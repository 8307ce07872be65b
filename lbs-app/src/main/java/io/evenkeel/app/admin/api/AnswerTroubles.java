package io.evenkeel.app.admin.api;

import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.api.trouble.Troubles;
import io.evenkeel.db.GroupMember;
import io.evenkeel.proto.v1.Overview;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** The troubles that only the asking shows, such as a worker that does not answer. */
final class AnswerTroubles {
    private AnswerTroubles() {}

    static List<Trouble> of(
            LocalView local, boolean settingsRead, List<GroupMember> asked, Collection<GroupMember> answered) {
        List<Trouble> troubles = new ArrayList<>();
        if (local.isStopping().getAsBoolean()) {
            troubles.add(Trouble.of(
                            TroubleKind.STOPPING, "This server, " + local.name().get() + ", is shutting down.")
                    .meanwhile("Its clients keep their routing tables, and move to another worker if there is one.")
                    .nextStep("Ask another server, or wait for this one to come back."));
        }
        if (!settingsRead) {
            troubles.add(Trouble.of(
                            TroubleKind.SETTINGS_UNREAD,
                            "The settings have not been read for this view yet, so it shows the defaults in their place, and no refused file.")
                    .nextStep("Ask again, or ask a worker."));
        }
        if (asked.isEmpty()) {
            troubles.add(Trouble.of(TroubleKind.NO_WORKER, "No worker is registered, so no weight changes.")
                    .meanwhile("Clients keep the last routing tables. One that starts now gets none.")
                    .nextStep("Start a worker, or read the end of the last one's log."));
        }
        asked.stream()
                .filter(worker -> !answered.contains(worker))
                .forEach(worker -> troubles.add(Trouble.of(
                                TroubleKind.WORKER_UNREACHABLE,
                                "Worker " + worker.name() + " does not answer at " + worker.address()
                                        + ", so its services' load is not shown.")
                        .about(worker.name())
                        .meanwhile(
                                "Clients keep the last routing tables. If it is down, others take its services over.")
                        .nextStep("If it stays listed, check its `--advertise` and the network.")));
        return troubles;
    }

    /** Refusals that their worker puts down to no service. */
    static List<Trouble> unattributed(Collection<Overview> answers) {
        int refusing = answers.stream()
                .filter(answer -> answer.getTroublesList().stream()
                        .noneMatch(trouble -> Troubles.is(TroubleKind.CLIENTS_REFUSE, trouble)))
                .mapToInt(Overview::getRefusing)
                .sum();
        return refusing == 0
                ? List.of()
                : List.of(Trouble.of(
                                TroubleKind.CLIENTS_REFUSE,
                                Trouble.count(refusing, "xDS stream has", "xDS streams have") + " refused an update.")
                        .meanwhile("Each keeps what it last accepted.")
                        .nextStep("`evenkeel clients --refusing` has the reasons."));
    }
}
