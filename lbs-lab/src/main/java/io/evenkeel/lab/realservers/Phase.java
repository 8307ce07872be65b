package io.evenkeel.lab.realservers;

import org.jspecify.annotations.Nullable;

/**
 * One part of the script, as both fleets went through it.
 *
 * @param subject the machine that falls sick, heals or restarts
 */
record Phase(String name, Kind kind, @Nullable Machine subject, Series evenkeel, Series roundRobin) {
    enum Kind {
        /** All are healthy, and there is time to level them. */
        SETTLES,
        /** The subject is sick throughout. */
        SICK,
        /** All are healthy, and they change until the end. */
        CHANGES
    }

    @Nullable
    Machine sick() {
        return kind == Kind.SICK ? subject : null;
    }
}
