package io.evenkeel.db.store;

/** A place in the store. The directory is a path below the prefix, such as {@code folders/tables}. */
public record StoreKey(String directory, String name) {
    /** No name of ours can collide with it, since they all start with a letter or digit. */
    public static final String CLOCK = "_clock";

    public static StoreKey clockOf(String directory) {
        return new StoreKey(directory, CLOCK);
    }

    @Override
    public String toString() {
        return directory + "/" + name;
    }
}
