package io.evenkeel.control.membership;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.control.statistics.Sample;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Puts hosts' CPU figures into the unit of endpoints' own. A pod may report a fraction of its machine while its host gives a
 * fraction of its request, and one whose reports stop would then seem many times as busy as the rest. Members that have both
 * figures show the factor.
 */
final class HostScale {
    /** One reporter may simply be wrong. */
    private static final int LEAST_WITNESSES = 2;

    /** The figures are of different spans of time, so a factor this near to 1 is no difference of units. */
    private static final double SAME_UNIT = Math.log(1.25);

    /** The log of each member's own figure over its host's. */
    private final Map<Member, Double> ratios = new HashMap<>();

    private double factor = 1;

    /** Takes a host's figures that the member's own have overruled. */
    void compare(Member member, Load fromHost) {
        double ratio = Math.log(member.evidence.latest().value(Figure.CPU) / fromHost.value(Figure.CPU));
        if (Double.isFinite(ratio)) {
            ratios.put(member, ratio);
        }
    }

    /** For a member that gives no figure of its own. */
    Load convert(Member member, Load fromHost) {
        ratios.remove(member);
        return factor == 1 ? fromHost : Load.of(figure -> fromHost.value(figure) * (figure == Figure.CPU ? factor : 1));
    }

    /** Call once a round. */
    void update(Predicate<Member> isMember) {
        ratios.keySet().removeIf(isMember.negate());
        double usual = ratios.size() < LEAST_WITNESSES
                ? 0
                : Sample.of(ratios.values(), ratio -> ratio).median();
        factor = Math.abs(usual) < SAME_UNIT ? 1 : Math.exp(usual);
    }
}
