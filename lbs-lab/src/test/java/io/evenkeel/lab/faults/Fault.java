package io.evenkeel.lab.faults;

import com.google.common.base.Ascii;

/**
 * One thing that goes wrong, until it is mended.
 *
 * @param target the name of a process, or one of the constants here
 */
record Fault(Kind kind, String target) {
    static final String LEADER = "the store's leader";
    static final String FOLLOWER = "a follower of the store";

    /** The leader and a follower, which leaves no quorum. */
    static final String MAJORITY = "two members of the store";

    static final String CLIENTS = "the clients";

    enum Kind {
        /** SIGKILL, and a restart. */
        KILL,
        /** SIGTERM, and a restart. */
        TERMINATE,
        /** SIGSTOP, and SIGCONT. */
        PAUSE,
        /** Bytes stop and nobody is told. When the link is mended, they arrive late. */
        CUT,
        /** The same, but the connections are lost with their bytes. */
        SEVER,
        /** Proxies cannot reach a worker, which still holds its lease. */
        CUT_REPORTS_TO,
        /** The store takes a worker's registration away. */
        REVOKE,
        /** A worker is cut off while a service is deleted and the store forgets its history. */
        COMPACT_PAST
    }

    boolean hitsStore() {
        return target.equals(LEADER) || target.equals(FOLLOWER) || target.equals(MAJORITY);
    }

    /** Whether its target can do no work until it is mended. */
    boolean disables() {
        return kind != Kind.REVOKE;
    }

    /** Whether it leaves some owner unable to learn or to write, and nobody can take over. */
    boolean stopsWrites() {
        return target.equals(MAJORITY) || kind == Kind.CUT_REPORTS_TO;
    }

    /** Whether it is brought about through the store, which must then be whole. */
    boolean needsHealth() {
        return kind == Kind.REVOKE || kind == Kind.COMPACT_PAST;
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(kind.name()).replace('_', ' ') + " " + target;
    }
}
