package io.evenkeel.testkit;

import java.lang.reflect.RecordComponent;
import java.util.Arrays;

/** Copies of records, so that a test names only what it changes and outlives a new component. */
public final class Records {
    private Records() {}

    @SuppressWarnings("unchecked")
    public static <R extends Record> R with(R record, String component, Object value) {
        RecordComponent[] all = record.getClass().getRecordComponents();
        if (Arrays.stream(all).noneMatch(one -> one.getName().equals(component))) {
            throw new IllegalArgumentException(component + " is not among " + Arrays.toString(all));
        }
        try {
            Object[] values = new Object[all.length];
            for (int i = 0; i < all.length; i++) {
                values[i] = all[i].getName().equals(component)
                        ? value
                        : all[i].getAccessor().invoke(record);
            }
            Class<?>[] types = Arrays.stream(all).map(RecordComponent::getType).toArray(Class<?>[]::new);
            return (R) record.getClass().getDeclaredConstructor(types).newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("cannot set " + component + " to " + value, e);
        }
    }
}
