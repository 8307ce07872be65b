package io.evenkeel.control.squeeze;

import io.evenkeel.api.Calls;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.control.membership.Member;
import java.util.List;

/**
 * Who measures. Their counts are never mixed, and harm in either counts: a server does not see the requests that wait in its
 * socket's backlog, and clients see neither its load nor the calls of those who do not report.
 */
enum Viewpoint {
    ENDPOINTS,
    CLIENTS;

    /** The latest. */
    Load figures(Member member) {
        if (this == CLIENTS) {
            return member.evidence().calls().figures();
        }
        return member.state() == Endpoint.State.SILENT
                ? Load.NONE
                : member.reading().figures();
    }

    /** Whether it counts the member's requests. Nothing else can be judged without those. */
    boolean sees(Member member) {
        return figures(member).has(Figure.RPS);
    }

    /** Whether this round has a new measurement of the member. Clients say nothing of one that they did not call. */
    boolean hasNews(Member member, List<Member> pool) {
        if (this == CLIENTS) {
            return pool.stream()
                    .anyMatch(each -> !each.evidence().calls().news().isEmpty());
        }
        return member.reading().news().has(Figure.RPS)
                || member.reading().news().has(Figure.INFLIGHT);
    }

    /** NaN if it is not known. */
    double failureRate(Member member) {
        if (this == CLIENTS) {
            // A round may bring two windows of calls, and the figures are only those of the last.
            Calls calls = calls(member);
            return calls.ended() > 0 ? calls.failed() / calls.ended() : 0;
        }
        Load figures = figures(member);
        return Math.min(1, figures.value(Figure.EPS) / Math.max(figures.value(Figure.RPS), Double.MIN_NORMAL));
    }

    /** Those of this round, of all clients. */
    static Calls calls(Member member) {
        return member.evidence().calls().news().stream().reduce(new Calls(0, 0, 0, 0, 0, 0), Calls::plus);
    }
}
