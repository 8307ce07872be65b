package io.evenkeel.lab.realservers;

import com.google.common.base.Ascii;

/**
 * A place in a fleet, where one server runs and later its successor. The cost of a request stands for the machine's speed;
 * the greatest is 1.57 times the mean.
 */
enum Machine {
    A(Software.NODE, 4),
    B(Software.GUNICORN, 5),
    C(Software.GUNICORN, 6),
    D(Software.NODE, 7),
    E(Software.NODE, 9),
    F(Software.GUNICORN, 11);

    enum Software {
        /** When sick, it fails every request cheaply. */
        GUNICORN,
        /** When sick, its handler hangs. */
        NODE
    }

    final Software software;
    final int costMillis;

    Machine(Software software, int costMillis) {
        this.software = software;
        this.costMillis = costMillis;
    }

    @Override
    public String toString() {
        return Ascii.toLowerCase(software.name()) + "-" + costMillis + "ms";
    }
}
