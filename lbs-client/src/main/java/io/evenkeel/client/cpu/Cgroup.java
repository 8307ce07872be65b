package io.evenkeel.client.cpu;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A control group of either version, with everything beneath it. */
public final class Cgroup implements CpuAccount {
    private final Path root;
    private final Path usage;
    private final Path limits;
    private final Path cpus;
    private final boolean showsProcesses;
    private Optional<ProcessTree> main = Optional.empty();

    private Cgroup(Path root, Path usage, Path limits, Path cpus) {
        this.root = root;
        this.usage = usage;
        this.limits = limits;
        this.cpus = cpus;
        // Version 1 hides the processes of another pid namespace, so such a group looks empty from the start.
        this.showsProcesses = !isEmpty();
    }

    /**
     * Throws if the folder is no cgroup.
     *
     * @param root of the file system
     * @param folder the group's own; in version 1, under {@code cpuacct} or {@code cpu}
     */
    public static Cgroup at(Path root, Path folder) throws IOException {
        Path real = folder.toRealPath();
        Path usage = Stream.of(
                        under("cpuacct", real).resolve("cpuacct.usage"),
                        real.resolve("cpuacct.usage"),
                        real.resolve("cpu.stat"))
                .filter(Files::exists)
                .findFirst()
                .orElseThrow(() -> new IOException(folder + " has neither cpu.stat nor cpuacct.usage"));
        Path cpus = Stream.of(
                        real.resolve("cpuset.cpus.effective"),
                        under("cpuset", real).resolve("cpuset.effective_cpus"))
                .filter(Files::exists)
                .findFirst()
                .orElse(root.resolve("sys/devices/system/cpu/online"));
        return new Cgroup(root, usage, under("cpu", real), cpus);
    }

    @Override
    public Duration used() throws IOException {
        return usage.endsWith("cpu.stat")
                ? Duration.ofNanos(1000 * KernelFiles.number(usage, KernelFiles.field(usage, "usage_usec")))
                : Duration.ofNanos(KernelFiles.number(usage, KernelFiles.read(usage)));
    }

    @Override
    public double cores() throws IOException {
        return Math.min(quota(limits), (double) Math.max(1, KernelFiles.countCpus(cpus, KernelFiles.read(cpus))));
    }

    /** False once the group has been removed, or its last process has ended. */
    @Override
    public boolean isAlive() {
        return Files.exists(usage) && !(showsProcesses && isEmpty());
    }

    /**
     * Changes when the group's main process is replaced, and not when its workers are. The main one is the oldest, since it
     * starts the others. Where no process can be seen, the folder stands in: a container's is made anew at each start.
     * Empty while the group cannot be read. Not thread-safe.
     */
    public String instance() {
        try {
            if (main.filter(ProcessTree::isAlive).isEmpty()) {
                main = oldestProcess();
            }
            return main.isPresent() ? main.get().instance() : "cgroup-" + Files.getAttribute(usage, "unix:ino");
        } catch (IOException e) {
            return "";
        }
    }

    private Optional<ProcessTree> oldestProcess() throws IOException {
        List<ProcessTree> processes = new ArrayList<>();
        for (long pid : pids()) {
            try {
                if (pid != ProcessHandle.current().pid()) {
                    processes.add(new ProcessTree(root, pid));
                }
            } catch (NoSuchFileException e) {
                // It has just ended, or it is of another pid namespace, which version 2 lists as 0.
            }
        }
        return processes.stream().filter(ProcessTree::isAlive).min(ProcessTree.OLDEST_FIRST);
    }

    private List<Long> pids() throws IOException {
        List<Long> pids = new ArrayList<>();
        try (Stream<Path> files = Files.walk(usage.resolveSibling("."))) {
            for (Path list : files.filter(file -> file.endsWith("cgroup.procs")).toList()) {
                for (String pid : KernelFiles.WORDS.split(KernelFiles.read(list))) {
                    pids.add(KernelFiles.number(list, pid));
                }
            }
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        return pids;
    }

    private boolean isEmpty() {
        try {
            Path events = usage.resolveSibling("cgroup.events");
            return Files.exists(events) ? KernelFiles.field(events, "populated").equals("0") : pids().isEmpty();
        } catch (IOException e) {
            // Not knowing is no reason to take an endpoint out.
            return false;
        }
    }

    /** The tightest quota, in cores, of a group and of its ancestors. Infinite if none has one. */
    static double quota(Path folder) throws IOException {
        double cores = ownQuota(folder);
        for (Path group = folder.getParent();
                group != null && Files.exists(group.resolve("cgroup.procs"));
                group = group.getParent()) {
            cores = Math.min(cores, ownQuota(group));
        }
        return cores;
    }

    private static double ownQuota(Path group) throws IOException {
        Path v2 = group.resolve("cpu.max");
        Path v1 = group.resolve("cpu.cfs_quota_us");
        List<String> quotaAndPeriod = List.of();
        if (Files.exists(v2)) {
            quotaAndPeriod = KernelFiles.WORDS.splitToList(KernelFiles.read(v2));
        } else if (Files.exists(v1)) {
            quotaAndPeriod = List.of(KernelFiles.read(v1), KernelFiles.read(group.resolve("cpu.cfs_period_us")));
        }
        if (quotaAndPeriod.size() != 2 || Set.of("max", "-1").contains(quotaAndPeriod.get(0))) {
            return Double.POSITIVE_INFINITY;
        }
        return (double) KernelFiles.number(group, quotaAndPeriod.get(0))
                / KernelFiles.number(group, quotaAndPeriod.get(1));
    }

    /** Version 1 may mount each controller apart. This is the group of the same name under another, if there is one. */
    private static Path under(String controller, Path folder) {
        Path sibling = Path.of(
                folder.toString().replaceFirst("/(cpu|cpuacct|cpu,cpuacct|cpuacct,cpu)(?=/|$)", "/" + controller));
        return Files.isDirectory(sibling) ? sibling : folder;
    }
}
