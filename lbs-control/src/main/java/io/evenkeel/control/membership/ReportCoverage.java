package io.evenkeel.control.membership;

/**
 * Who was heard from, as a round begins.
 *
 * @param anyNews whether any load has come since the last round
 * @param reporters how many in rotation have reported load, less those known to be dead
 * @param silent how many of those have stopped
 */
public record ReportCoverage(boolean anyNews, int reporters, int silent) {
    public static final int MAX_SILENT_PERCENT = 15;

    /** Many falling silent together points to the reporting path, and the rest may be no fair sample. One is just dead. */
    public boolean tooManyAreSilent() {
        return 100 * silent > MAX_SILENT_PERCENT * reporters && (silent > 1 || reporters == 1);
    }
}
