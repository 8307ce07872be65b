package io.evenkeel.control.law;

/** What can hold back a controller's step. */
public enum Bound {
    NONE("No bound held its last step back."),
    STEP("Its last step was cut to the largest that one round allows."),
    FLOOR("It is at the floor, 1% of the mean weight, which leaves enough traffic to show a recovery."),
    MAXIMUM("It has the greatest weight there is, 16 times the mean."),
    NO_FAILURE_FIGURES(
            "Neither it nor its clients report its failures, so its low load could be cheap failures, and it gets at most twice the mean weight."),
    LIGHT_LOAD("The load is too light to prove that it can bear much more than the mean weight."),
    CEILING("It is given little more than it has shown it can bear, since machines do not get faster."),
    SUSPECT("As a suspect, it gets no more than it had, or than an equal share."),
    HEALTHIER("Nearly all the others are failing, so it keeps at least the mean weight."),
    STUCK("Its figures repeat exactly while the fleet's move, so they are not believed."),
    SLOW_START("Slow start keeps it from passing its starting weight or the fleet's load.");

    private final String words;

    Bound(String words) {
        this.words = words;
    }

    public String words() {
        return words;
    }
}
