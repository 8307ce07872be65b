package io.evenkeel.api.hash;

import io.evenkeel.api.Address;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Maglev hashing (Eisenbud et al., NSDI 2016), slot for slot as Envoy has it. Each endpoint has an order in which it wants the
 * slots. They take turns to claim their next free one, and a lighter endpoint sits out some of its turns.
 */
public final class MaglevTable implements KeyTable {
    /** A prime, and Envoy's default. */
    public static final int SLOTS = 65_537;

    private static final int FREE = -1;

    private final int[] slots = new int[SLOTS];

    MaglevTable(List<Address> addresses, int[] weights) {
        double total = Arrays.stream(weights).asLongStream().sum();
        double heaviest = Arrays.stream(weights).max().orElseThrow() / total;
        Claimant[] claimants = IntStream.range(0, weights.length)
                .mapToObj(i -> new Claimant(i, addresses.get(i).toString(), weights[i] / total))
                .sorted(Comparator.comparing(claimant -> claimant.name))
                .toArray(Claimant[]::new);
        Arrays.fill(slots, FREE);
        for (int turn = 1, left = SLOTS; left > 0; turn++) {
            for (Claimant claimant : claimants) {
                // The rounding of these sums decides ties, so they must stay as they are.
                if (left > 0 && turn * claimant.share >= claimant.due) {
                    claimant.due += heaviest;
                    claimant.claim(slots);
                    left--;
                }
            }
        }
    }

    @Override
    public int indexOf(long keyHash) {
        return slots[(int) Long.remainderUnsigned(keyHash, SLOTS)];
    }

    private static final class Claimant {
        final int index;
        final String name;
        final double share;
        final int stride;
        int wanted;
        double due;

        Claimant(int index, String name, double share) {
            this.index = index;
            this.name = name;
            this.share = share;
            wanted = (int) Long.remainderUnsigned(XxHash64.of(name), SLOTS);
            stride = (int) Long.remainderUnsigned(XxHash64.of(name, 1), SLOTS - 1) + 1;
        }

        void claim(int[] slots) {
            while (slots[wanted] != FREE) {
                wanted += wanted + stride < SLOTS ? stride : stride - SLOTS;
            }
            slots[wanted] = index;
        }
    }
}
