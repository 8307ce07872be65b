package io.evenkeel.client.cpu;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A control group of either version, with everything beneath it. */
public final class Cgroup implements CpuAccount {
    private final Path root;
    private final Path folder;
    private final Path usage;
    private final boolean showsProcesses;
    private Optional<ProcessTree> main = Optional.empty();

    private Cgroup(Path root, Path folder, Path usage) {
        this.root = root;
        this.usage = usage;
        this.folder = folder;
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
        return new Cgroup(root, real, usage);
    }

    @Override
    public Duration used() throws IOException {
        return usage.endsWith("cpu.stat")
                ? Duration.ofNanos(1000 * KernelFiles.number(usage, KernelFiles.field(usage, "usage_usec")))
                : Duration.ofNanos(KernelFiles.number(usage, KernelFiles.read(usage)));
    }

    /** Affinity counts too, since systemd's {@code CPUAffinity}, and a version 1 cpuset of another name, show only there. */
    @Override
    public CpuLimit limit() throws IOException {
        return CpuLimit.of(Quotas.ofGroup(under("cpu", folder))).atMost(Processors.usableBy(root, members(), cpuset()));
    }

    /** None, if they cannot be listed: a subgroup may come or go meanwhile. */
    private List<Long> members() {
        try {
            return pids().stream()
                    .filter(pid -> pid != ProcessHandle.current().pid())
                    .toList();
        } catch (IOException e) {
            return List.of();
        }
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

    /** In version 2, a group without the cpuset controller has the processors of its nearest ancestor with it. */
    private BitSet cpuset() throws IOException {
        List<Path> files = new ArrayList<>();
        Quotas.withAncestors(folder).forEach(group -> files.add(group.resolve("cpuset.cpus.effective")));
        files.add(under("cpuset", folder).resolve("cpuset.effective_cpus"));
        for (Path file : files) {
            String list = KernelFiles.readIfPresent(file).orElse("");
            if (!list.isEmpty()) {
                return Processors.parse(file, list);
            }
        }
        return Processors.online(root);
    }

    /** Version 1 may mount each controller apart, and version 2 beside them. This is the group of the same name under another, if there is one. */
    private static Path under(String controller, Path folder) {
        Path sibling = Path.of(folder.toString()
                .replaceFirst("/(cpu|cpuacct|cpu,cpuacct|cpuacct,cpu|unified)(?=/|$)", "/" + controller));
        return Files.isDirectory(sibling) ? sibling : folder;
    }
}
