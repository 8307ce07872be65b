package io.evenkeel.control;

import static io.evenkeel.control.Numbers.clamp;

/** A reusable bag of numbers, with quantiles in linear time. */
final class Sample {
    /** Among fewer values than this, a pivot is not worth a sample. */
    private static final int SAMPLED = 200;

    private double[] values = {};
    private int size;

    void clear() {
        size = 0;
    }

    /** Empties it, and makes room for so many. Growing in {@link #add} would keep the compiler from tuning its callers' loops. */
    void reset(int room) {
        values = values.length < room ? new double[room] : values;
        size = 0;
    }

    void add(double value) {
        values[size++] = value;
    }

    /** Adds a column's figures in these rows. NaN stands for one that was not reported. */
    Sample addGiven(double[] column, int[] rows) {
        for (int row : rows) {
            if (!Double.isNaN(column[row])) {
                add(column[row]);
            }
        }
        return this;
    }

    Sample addFirst(double[] numbers, int count) {
        System.arraycopy(numbers, 0, values, size, count);
        size += count;
        return this;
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
        return size % 2 == 1 ? ranked(size / 2) : justBelow(size / 2);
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
            sum += clamp(values[i] - median, -reach, reach);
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
        double distance = size > 1 && size % 2 == 1 ? justBelow(size / 2 + 1) : median();
        return 1.4826 * distance;
    }

    /** Halfway between the value of this rank and the one before. */
    private double justBelow(int rank) {
        double upper = ranked(rank);
        double lower = Double.NEGATIVE_INFINITY;
        for (int i = 0; i < rank; i++) {
            lower = values[i] > lower ? values[i] : lower;
        }
        return (lower + upper) / 2;
    }

    /** Quickselect. It leaves no greater value before the rank. */
    private double ranked(int rank) {
        if (size == 0) {
            return Double.NaN;
        }
        select(rank, 0, size - 1);
        return values[rank];
    }

    private void select(int rank, int low, int high) {
        while (low < high) {
            swap(high - low < SAMPLED ? middleOfThree(low, rank, high) : sampledPivot(low, rank, high), high);
            int place = partition(low, high);
            if (rank < place) {
                high = place - 1;
            } else {
                // A pivot that is the least of all may have many equals, which would go one at a time.
                low = place == low ? gatherEquals(low, high) : place + 1;
                high = low > rank ? low : high;
            }
        }
    }

    /**
     * The place of a value just to the middle of the rank, as judged by a sample, so that one partition leaves the rank near
     * the end of the smaller part and the next leaves few. This is Floyd and Rivest's idea; it halves the work.
     */
    private int sampledPivot(int low, int rank, int high) {
        int count = high - low + 1;
        int stride = (int) Math.sqrt(count) / 2 + 2;
        int taken = count / stride;
        for (int i = 1; i < taken; i++) {
            swap(low + i, low + i * stride);
        }
        double share = (rank - low + 0.5) / count;
        double margin = Math.copySign(Math.sqrt(taken * share * (1 - share)) + 0.5, 0.5 - share);
        int place = low + (int) (taken * share + margin);
        select(place, low, low + taken - 1);
        return place;
    }

    /** The place of the middle value of three. */
    private int middleOfThree(int low, int middle, int high) {
        int other = middle == low || middle == high ? (low + high) >>> 1 : middle;
        boolean rises = values[low] < values[other];
        if (rises == values[other] < values[high]) {
            return other;
        }
        return rises == values[low] < values[high] ? high : low;
    }

    /** Puts the last value in its place, after all that are less. A branch here would be mispredicted half the time. */
    private int partition(int low, int high) {
        double[] all = values;
        double pivot = all[high];
        int place = low;
        for (int i = low; i < high; i++) {
            double value = all[i];
            all[i] = all[place];
            all[place] = value;
            place += (int) (Double.doubleToRawLongBits(value - pivot) >>> 63);
        }
        swap(place, high);
        return place;
    }

    /** Moves the first value's equals up to it, and returns the place after them. */
    private int gatherEquals(int low, int high) {
        int end = low + 1;
        for (int i = end; i <= high; i++) {
            if (values[i] == values[low]) {
                swap(i, end++);
            }
        }
        return end;
    }

    private void swap(int i, int j) {
        double value = values[i];
        values[i] = values[j];
        values[j] = value;
    }
}
