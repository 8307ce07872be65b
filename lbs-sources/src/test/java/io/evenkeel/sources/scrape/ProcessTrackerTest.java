package io.evenkeel.sources.scrape;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProcessTrackerTest {
    /** Pages are 5 s apart. Each is its start time, with "!" if its counters fell. "R" is a restart, and "X" several processes. */
    @ParameterizedTest
    @CsvSource(textBlock = """
            the boot time moves by a second,    100 101 100 100,                 ....
            a restart,                          100 100 100 900! 900,            ...R.
            a restart that outran the counters, 100 100 900 900,                 ..R.
            two restarts,                       100 900! 900 910!,               .R.R
            a restart with no start time,       NaN NaN NaN! NaN,                ..R.
            siblings,                           100 100.1 100! 100,              ..XX
            a younger sibling,                  100 100 100 104! 104,            ...XX
            a recycled sibling,                 100 900! 100 900!,               .RXX
            siblings with no start time,        NaN NaN! NaN NaN!,               .R.X
            siblings that became one,           9 9! 9 9 9 9 9 9 9 9 9 9 9 9 9,  .XXXXXXXXXXXX..
            """)
    void tellsARestartFromSeveralProcesses(String story, String pages, String expected) {
        ProcessTracker tracker = new ProcessTracker();
        StringBuilder verdicts = new StringBuilder();
        for (String page : Splitter.on(' ').split(pages)) {
            long now = TimeUnit.SECONDS.toNanos(5L * verdicts.length());
            verdicts.append(
                    switch (tracker.next(Double.parseDouble(page.replace("!", "")), page.endsWith("!"), now)) {
                        case SAME -> '.';
                        case RESTARTED -> 'R';
                        case SEVERAL -> 'X';
                    });
        }
        assertThat(verdicts).as(story).hasToString(expected);
    }
}
