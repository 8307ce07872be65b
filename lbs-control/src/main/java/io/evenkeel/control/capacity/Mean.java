package io.evenkeel.control.capacity;

/** A running mean, and the greatest of its numbers. NaN stands for a figure that is not known, and is left out. */
final class Mean {
    private double sum;
    private double max = Double.NEGATIVE_INFINITY;
    private int count;

    void add(double value) {
        if (!Double.isNaN(value)) {
            sum += value;
            max = Math.max(max, value);
            count++;
        }
    }

    /** NaN without a number. */
    double value() {
        return sum / count;
    }

    double sum() {
        return sum;
    }

    double max() {
        return count == 0 ? Double.NaN : max;
    }

    int count() {
        return count;
    }
}
