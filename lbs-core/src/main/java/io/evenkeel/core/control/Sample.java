package io.evenkeel.core.control;

import java.util.Arrays;

/** A reusable bag of numbers, with quantiles in linear time. */
final class Sample {
    private double[] values = new double[8];
    private int size;

    void clear() {
        size = 0;
    }

    void add(double value) {
        if (size == values.length) {
            values = Arrays.copyOf(values, 2 * size);
        }
        values[size++] = value;
    }

    int size() {
        return size;
    }

    /** NaN if empty, as are the quantiles. */
    double mean() {
        double sum = 0;
        for (int i = 0; i < size; i++) {
            sum += values[i];
        }
        return sum / size;
    }

    double median() {
        return size % 2 == 1 ? ranked(size / 2) : (ranked(size / 2 - 1) + ranked(size / 2)) / 2;
    }

    double lowerQuartile() {
        return ranked((size - 1) / 4);
    }

    double upperQuartile() {
        return ranked(size - 1 - (size - 1) / 4);
    }

    /** The least value that this percentage of them do not exceed. */
    double percentile(int percent) {
        return ranked(Math.max(0, (size * percent + 99) / 100 - 1));
    }

    /** The mean, with no value counting as further than {@code reach} from the median. */
    double robustMean(double reach) {
        double median = median();
        double sum = 0;
        for (int i = 0; i < size; i++) {
            sum += Math.max(-reach, Math.min(reach, values[i] - median));
        }
        return median + sum / size;
    }

    /** The standard deviation, judged by the median distance from the median. Overwrites the values. */
    double spread() {
        double median = size > 1 ? median() : 0;
        for (int i = 0; i < size; i++) {
            values[i] = Math.abs(values[i] - median);
        }
        // The median of an odd number is at no distance from itself, which is no evidence.
        double distance = size > 1 && size % 2 == 1 ? (ranked(size / 2) + ranked(size / 2 + 1)) / 2 : median();
        return 1.4826 * distance;
    }

    /** Hoare's selection. */
    private double ranked(int rank) {
        if (size == 0) {
            return Double.NaN;
        }
        int low = 0;
        int high = size - 1;
        while (low < high) {
            double pivot = values[rank];
            int i = low;
            int j = high;
            while (i <= j) {
                while (values[i] < pivot) {
                    i++;
                }
                while (values[j] > pivot) {
                    j--;
                }
                if (i <= j) {
                    double swapped = values[i];
                    values[i++] = values[j];
                    values[j--] = swapped;
                }
            }
            low = j < rank ? i : low;
            high = rank < i ? j : high;
        }
        return values[rank];
    }
}
