package io.evenkeel.client.cpu;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A process with its descendants, since many servers do their work in forked children. */
public final class ProcessTree implements CpuAccount {
    /** Of processes that started in one tick, the parent has the lower number. */
    static final Comparator<ProcessTree> OLDEST_FIRST = Comparator.<ProcessTree>comparingLong(
                    process -> process.startedAt)
            .thenComparingLong(process -> process.pid);

    /** The unit of times in /proc. It is part of the kernel's interface, whatever the timer's frequency. */
    private static final Duration TICK = Duration.ofMillis(10);

    private final Path root;
    private final long pid;
    private final long startedAt;

    private Map<Long, Stat> last = Map.of();

    /** The ticks of descendants that have gone uncollected: all of them, and those found by the last reading. */
    private long lost;

    private long lastLost;

    /** @param ofChildren the ticks of the children that it has waited for */
    private record Stat(boolean ended, long own, long ofChildren, long startedAt) {
        long ticks() {
            return own + ofChildren;
        }
    }

    /** {@code root} is the file system's. Throws if there is no such process. */
    public ProcessTree(Path root, long pid) throws IOException {
        this.root = root;
        this.pid = pid;
        this.startedAt = stat(pid).startedAt;
    }

    /**
     * The kernel adds an ended child's time to its parent's only if that waits for it. Where it does not, or the child is
     * orphaned, the time is kept here. Otherwise the total would drop, and a busy server would look idle. Not thread-safe.
     */
    @Override
    public Duration used() throws IOException {
        Map<Long, Stat> now = new HashMap<>(Map.of(pid, stat(pid)));
        descendants().forEach(child -> statUnlessEnded(child).ifPresent(stat -> now.put(child, stat)));
        long gone = 0;
        long collected = 0;
        for (Map.Entry<Long, Stat> entry : last.entrySet()) {
            Stat before = entry.getValue();
            Stat after = now.get(entry.getKey());
            if (after == null || after.startedAt != before.startedAt) {
                gone += before.ticks();
            } else {
                collected += after.ofChildren - before.ofChildren;
            }
        }
        // A child that ended between its parent's reading and its own is collected by the next.
        long late = Math.min(lastLost, Math.max(0, collected - gone));
        lastLost = Math.max(0, gone - collected);
        lost += lastLost - late;
        last = now;
        return TICK.multipliedBy(
                lost + now.values().stream().mapToLong(Stat::ticks).sum());
    }

    @Override
    public CpuLimit limit() throws IOException {
        List<Long> family =
                Stream.concat(Stream.of(pid), last.keySet().stream()).distinct().toList();
        return Quotas.ofProcess(root, folder(pid)).atMost(Processors.usableBy(root, family, Processors.online(root)));
    }

    /** False also for a zombie, and when another process has been given the same number. */
    @Override
    public boolean isAlive() {
        try {
            Stat now = stat(pid);
            return !now.ended && now.startedAt == startedAt;
        } catch (IOException e) {
            // Running out of descriptors, say, is no reason to take an endpoint out.
            return Files.exists(folder(pid));
        }
    }

    /** Tells this process from any other that has had its number. It is the same for whoever asks. */
    public String instance() {
        return pid + "-" + startedAt;
    }

    private Stream<Long> descendants() {
        return ProcessHandle.of(pid).stream()
                .flatMap(ProcessHandle::descendants)
                // A script that starts the agent and then becomes the server is the agent's parent.
                .filter(child -> !child.equals(ProcessHandle.current()))
                .map(ProcessHandle::pid);
    }

    private Optional<Stat> statUnlessEnded(long child) {
        try {
            return Optional.of(stat(child));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private Stat stat(long process) throws IOException {
        Path file = folder(process).resolve("stat");
        String text = KernelFiles.read(file);
        // The second field is the command's name in brackets, which may itself hold spaces and brackets.
        List<String> fields = KernelFiles.WORDS.splitToList(text.substring(text.lastIndexOf(')') + 1));
        if (fields.size() < 20) {
            throw new IOException(file + " is cut short");
        }
        long own = KernelFiles.number(file, fields.get(11)) + KernelFiles.number(file, fields.get(12));
        long ofChildren = KernelFiles.number(file, fields.get(13)) + KernelFiles.number(file, fields.get(14));
        // A main thread that has ended shows as a zombie while the others run on.
        boolean ended = Set.of("Z", "X").contains(fields.get(0)) && KernelFiles.number(file, fields.get(17)) <= 1;
        return new Stat(ended, own, ofChildren, KernelFiles.number(file, fields.get(19)));
    }

    private Path folder(long process) {
        return root.resolve("proc/" + process);
    }
}
