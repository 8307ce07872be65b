package io.evenkeel.control.membership;

import java.util.Collection;

/**
 * Decides when a member that is not heard has gone. The newest report is the clock, so that nobody expires while nobody is
 * heard: the fault is then more likely on the way.
 */
final class Expiry {
    long heardAt;

    Expiry(long heardAt) {
        this.heardAt = heardAt;
    }

    /** {@code outage} is how long a silence of the whole service must be to count as one. */
    void heard(Member member, Collection<Member> members, long outage, long now) {
        if (now - heardAt > outage) {
            // The reporting path is back. The first to be heard must not expire those still on their way.
            members.stream().filter(other -> !other.saidDraining).forEach(other -> other.heardAt = now);
        }
        heardAt = now;

        member.heardAt = now;
    }

    /**
     * Nobody else need be heard if it said goodbye, or if its calls have done nothing but fail for as long. A shorter run may be
     * a shared dependency's fault, and an endpoint whose reports cannot get through would have no way back.
     */
    boolean hasExpired(Member member, long expireAfter, long now) {
        return now - member.heardAt >= expireAfter
                && (heardAt - member.heardAt >= expireAfter
                        || member.saidDraining
                        || member.evidence.calls().hasOnlyFailedFor(expireAfter));
    }
}
