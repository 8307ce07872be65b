package io.evenkeel.api;

/**
 * What became of one client's calls to one endpoint, over some time.
 *
 * @param client a hash of who that is. Where a service has many clients, it stands for a group of them.
 * @param failed those that ended in an error, or that their caller gave up
 * @param excused how many would have failed at the rate at which the client's calls to the whole service do
 * @param waiting the mean number that had no answer yet
 * @param growth how much that number rose, or fell
 * @param lasting for a TCP proxy, the mean number of connections that had been open since its report before
 */
public record Calls(
        long client, double answered, double failed, double excused, double waiting, double growth, double lasting) {
    /** How the name of a locality begins that endpoints of like weight share. gRPC counts their calls together. */
    public static final String BAND = "band ";

    private static final int GROUPS = 4;

    /** Of a client that counts requests. */
    public Calls(long client, double answered, double failed, double excused, double waiting, double growth) {
        this(client, answered, failed, excused, waiting, growth, 0);
    }

    /** Whether these could be the same client, or a client and its group. A hash is next to never the number of a group. */
    public static boolean overlap(long one, long other) {
        return one == other || one == groupOf(other) || groupOf(one) == other;
    }

    /** These calls, as those of the client's group. */
    public Calls grouped() {
        return new Calls(groupOf(client), answered, failed, excused, waiting, growth, lasting);
    }

    public Calls plus(Calls other) {
        return new Calls(
                client,
                answered + other.answered,
                failed + other.failed,
                excused + other.excused,
                waiting + other.waiting,
                growth + other.growth,
                lasting + other.lasting);
    }

    public double ended() {
        return answered + failed;
    }

    private static long groupOf(long client) {
        return Math.floorMod(client, GROUPS);
    }
}
