package io.evenkeel.control;

/** What can hold back a controller's step. */
enum Bound {
    NONE("No bound held its last step back."),
    STEP("Its last step was cut to the largest that one round allows."),
    FLOOR("It is at the floor, 1% of the mean weight, which leaves enough traffic to show a recovery."),
    CEILING("It is at the ceiling, 16 times the mean weight."),
    STUCK("Its figures repeat exactly while the fleet's move, so they are not believed."),
    SLOW_START("Slow start keeps it from passing the mean weight or the fleet's load."),
    IMPLAUSIBLE("Its load implies over 16 times the usual capacity, so it is not raised past half the mean weight."),
    DEAF("Its load did not respond as its weight grew, so it is given no more.");

    private final String words;

    Bound(String words) {
        this.words = words;
    }

    String words() {
        return words;
    }
}
