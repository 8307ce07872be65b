package io.evenkeel.db.etcd;

/**
 * How much of its quota an etcd member has taken.
 *
 * @param used in bytes, without the pages that compaction has freed, which etcd fills before its file grows
 * @param full whether it refuses writes until an operator disarms its alarm
 */
record EtcdUsage(long used, long quota, boolean full) {
    double share() {
        return (double) used / quota;
    }
}
