package io.evenkeel.core.trouble;

import com.google.common.collect.Maps;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.proto.v1.ServiceSummary;
import io.evenkeel.proto.v1.pools.OverflowStatus;
import io.evenkeel.proto.v1.pools.SideStatus;
import io.evenkeel.proto.v1.pools.SplitStatus;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Words what keeps a split from its shares, and what overflow is doing. */
public final class PoolTroubles {
    /** A datacenter is this far beyond its mark before anyone is told that it has nowhere to turn. */
    private static final double BEYOND_THE_MARK = 0.05;

    private PoolTroubles() {}

    public static List<Trouble> of(String service, ServiceSummary summary) {
        List<Trouble> troubles = new ArrayList<>();
        for (SideStatus side : summary.getSplit().getSidesList()) {
            ofSide(service, summary.getSplit().getLabel(), side)
                    .ifPresent(trouble -> troubles.add(trouble.about(side.getValue())));
        }
        if (summary.hasOverflow()) {
            troubles.addAll(ofOverflow(service, summary.getOverflow()));
        }
        return troubles;
    }

    /** That of the least even side. */
    public static double maxOverAvg(SplitStatus split) {
        return split.getSidesList().stream()
                .filter(side -> side.getShare() > 0)
                .mapToDouble(SideStatus::getMaxOverAvg)
                .max()
                .orElse(0);
    }

    private static Optional<Trouble> ofSide(String service, String label, SideStatus side) {
        String name = side.getValue().isEmpty() ? "The rest of the split" : "The side " + label + "=" + side.getValue();
        String has =
                "It gets " + percent(side.getShare()) + " of the traffic in place of " + percent(side.getWantedShare());
        return Optional.ofNullable(
                switch (side.getState()) {
                    case "cut" ->
                        Trouble.of(TroubleKind.CANARY_CUT, name + " was cut back: " + side.getCutBecause() + ".")
                                .meanwhile(has + ", until its endpoints or the split change.")
                                .nextStep(
                                        "Read its servers' logs. Replace them, or set its percent to 0 in the file of "
                                                + service + ".");
                    case "too_small" ->
                        Trouble.of(TroubleKind.SIDE_TOO_SMALL, name + " has too few endpoints for its share.")
                                .meanwhile(has + ", which is what it can bear.")
                                .nextStep("Add endpoints to it, or lower its share.");
                    case "empty" ->
                        side.getWantedShare() == 0
                                ? null
                                : Trouble.of(TroubleKind.SIDE_EMPTY, name + " has no endpoint in rotation.")
                                        .meanwhile("The others have its " + percent(side.getWantedShare())
                                                + " of the traffic.")
                                        .nextStep("Start its servers, and check their label " + label
                                                + ". If the release is over, take `split` out of the file.");
                    default -> null;
                });
    }

    private static List<Trouble> ofOverflow(String service, OverflowStatus overflow) {
        Map<String, OverflowStatus.Receiver> receivers =
                Maps.uniqueIndex(overflow.getToList(), OverflowStatus.Receiver::getDatacenter);
        List<Trouble> troubles = new ArrayList<>();
        if (overflow.getShare() > 0) {
            troubles.add(Trouble.of(
                            TroubleKind.OVERFLOWING,
                            percent(overflow.getShare()) + " of its traffic overflows, to hold its load at "
                                    + percent(overflow.getAbove()) + ".")
                    .affecting(
                            Maps.filterValues(receivers, receiver -> receiver.getShare() > 0),
                            receiver -> "it takes " + percent(receiver.getShare()))
                    .meanwhile("Those calls go to another datacenter, and come back when there is room here.")
                    .nextStep("If it lasts, add endpoints here. `evenkeel capacity " + service + "` says how many."));
        }
        if (overflow.getLoad() > overflow.getAbove() + BEYOND_THE_MARK
                && overflow.getToList().stream().allMatch(OverflowStatus.Receiver::hasLimit)) {
            troubles.add(
                    Trouble.of(
                                    TroubleKind.OVERFLOW_FULL,
                                    "Its load is " + percent(overflow.getLoad()) + ", beyond its mark of "
                                            + percent(overflow.getAbove()) + ", and no datacenter has room.")
                            .affecting(receivers, OverflowStatus.Receiver::getLimit)
                            .meanwhile(
                                    "Datacenters that are all beyond their marks share the excess. One whose load is not known keeps the share that it had.")
                            .nextStep(
                                    "Add endpoints. If a load is not known, check this worker's `--peer`, and that the service is measured there."));
        }
        return troubles;
    }

    private static String percent(double fraction) {
        return BigDecimal.valueOf(100 * fraction)
                        .round(new MathContext(3))
                        .stripTrailingZeros()
                        .toPlainString() + "%";
    }
}
