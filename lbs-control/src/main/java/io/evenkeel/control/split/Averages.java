package io.evenkeel.control.split;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.PerMember;
import io.evenkeel.control.statistics.Sample;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** A side's figures over the last few minutes. Where an endpoint lacks one, that of its clients counts. */
final class Averages {
    /** Five minutes of default rounds. */
    static final double MEMORY = 1 - 1.0 / 60;

    private static final List<Figure> PER_REQUEST = List.of(Figure.EPS, Figure.INFLIGHT);

    private final PerMember<RequestCost> costs = new PerMember<>();

    // For each of those figures, its fading sum, and that of the requests of the endpoints that gave it.
    private final Map<Figure, Double> sums = new EnumMap<>(Figure.class);
    private final Map<Figure, Double> requests = new EnumMap<>(Figure.class);

    private double rps = Double.NaN;

    /** Takes a round. */
    void add(List<Member> members) {
        sums.replaceAll((figure, sum) -> MEMORY * sum);
        requests.replaceAll((figure, sum) -> MEMORY * sum);
        List<RequestCost> each = costs.of(members, RequestCost::new);
        Sample rates = new Sample(members.size());
        for (int i = 0; i < members.size(); i++) {
            Member member = members.get(i);
            Load own = member.state() == Endpoint.State.SILENT
                    ? Load.NONE
                    : member.reading().figures();
            Load seen = member.evidence().calls().figures();
            double rate = (own.has(Figure.RPS) ? own : seen).value(Figure.RPS);
            rates.add(rate);
            for (Figure figure : PER_REQUEST) {
                // Both from one source, since the clients that report may be only some.
                Load source = own.has(figure) && own.has(Figure.RPS) ? own : seen;
                if (source.has(figure) && source.has(Figure.RPS)) {
                    sums.merge(figure, source.value(figure), Double::sum);
                    requests.merge(figure, source.value(Figure.RPS), Double::sum);
                }
            }
            // What a cold process costs says nothing of its build.
            if (member.ramp() >= 1 && member.reading().news().has(Figure.CPU) && !Double.isNaN(rate)) {
                each.get(i).add(rate, member.reading().figures().value(Figure.CPU));
            }
        }
        rps = rates.mean() * rates.size();
    }

    /** Of the last round alone; NaN if requests are not counted. */
    double rps() {
        return rps;
    }

    /** Not finite if it is unknown. */
    double perRequest(Figure figure) {
        return sums.getOrDefault(figure, Double.NaN) / requests.getOrDefault(figure, Double.NaN);
    }

    /** Of the endpoints that have shown one. */
    List<RequestCost> costs() {
        return costs.states().stream().filter(RequestCost::isKnown).toList();
    }
}
