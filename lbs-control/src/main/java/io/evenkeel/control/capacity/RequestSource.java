package io.evenkeel.control.capacity;

import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.control.membership.Member;
import java.util.List;

/** Who counts a fleet's requests. */
enum RequestSource {
    ENDPOINTS,
    /** Those that send load reports, which may be only some of them. */
    CLIENTS,
    NONE;

    /** The part of a fleet that must have a figure, for the rest to be taken to be like it. */
    static final double COVERAGE = 0.75;

    static RequestSource of(List<Member> rotation) {
        int heard = 0;
        int own = 0;
        int byClients = 0;
        for (Member member : rotation) {
            if (member.state() != Endpoint.State.SILENT) {
                boolean hasOwn = !Double.isNaN(ENDPOINTS.rps(member));
                boolean called = !Double.isNaN(CLIENTS.rps(member));
                heard += called || !member.evidence().isEmpty() ? 1 : 0;
                own += hasOwn ? 1 : 0;
                byClients += called ? 1 : 0;
            }
        }
        double enough = Math.max(1, COVERAGE * heard);
        return own >= enough ? ENDPOINTS : byClients >= enough ? CLIENTS : NONE;
    }

    /** NaN if it has no count. */
    double rps(Member member) {
        return switch (this) {
            case ENDPOINTS -> member.reading().figures().value(Figure.RPS);
            case CLIENTS -> member.evidence().calls().figures().value(Figure.RPS);
            case NONE -> Double.NaN;
        };
    }
}
