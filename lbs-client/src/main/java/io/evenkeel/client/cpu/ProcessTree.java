package io.evenkeel.client.cpu;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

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

    /** @param ticks include those of the children that it has waited for */
    private record Stat(boolean ended, long ticks, long startedAt) {}

    /** {@code root} is the file system's. Throws if there is no such process. */
    public ProcessTree(Path root, long pid) throws IOException {
        this.root = root;
        this.pid = pid;
        this.startedAt = stat(pid).startedAt;
    }

    @Override
    public Duration used() throws IOException {
        long own = stat(pid).ticks;
        return TICK.multipliedBy(own
                + ProcessHandle.of(pid).stream()
                        .flatMap(ProcessHandle::descendants)
                        // A script that starts the agent and then becomes the server is the agent's parent.
                        .filter(child -> !child.equals(ProcessHandle.current()))
                        .mapToLong(this::ticksUnlessEnded)
                        .sum());
    }

    @Override
    public double cores() throws IOException {
        Path status = folder(pid).resolve("status");
        long allowed = KernelFiles.countCpus(status, KernelFiles.field(status, "Cpus_allowed_list:"));
        // The mask can name CPUs that the machine has room for and lacks.
        Path online = root.resolve("sys/devices/system/cpu/online");
        if (Files.exists(online)) {
            allowed = Math.min(allowed, KernelFiles.countCpus(online, KernelFiles.read(online)));
        }
        Optional<Path> group = CgroupFinder.find(root, folder(pid));
        return group.isEmpty() ? (double) allowed : Math.min((double) allowed, Cgroup.quota(group.get()));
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

    private long ticksUnlessEnded(ProcessHandle child) {
        try {
            return stat(child.pid()).ticks;
        } catch (IOException e) {
            // Its time has moved to its parent's account.
            return 0;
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
        long ticks = 0;
        for (String time : fields.subList(11, 15)) {
            ticks += KernelFiles.number(file, time);
        }
        // A main thread that has ended shows as a zombie while the others run on.
        boolean ended = Set.of("Z", "X").contains(fields.get(0)) && KernelFiles.number(file, fields.get(17)) <= 1;
        return new Stat(ended, ticks, KernelFiles.number(file, fields.get(19)));
    }

    private Path folder(long process) {
        return root.resolve("proc/" + process);
    }
}
