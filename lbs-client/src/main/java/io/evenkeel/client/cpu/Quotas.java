package io.evenkeel.client.cpu;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The CPU time that cgroups of either version allow. */
final class Quotas {
    private Quotas() {}

    /** That of a process's group, which another container may not be allowed to see. */
    static CpuLimit ofProcess(Path root, Path process) {
        try {
            Optional<Path> group = CgroupFinder.find(root, process);
            return group.isEmpty() ? CpuLimit.NONE : CpuLimit.of(ofGroup(group.get()));
        } catch (IOException | InvalidPathException e) {
            return CpuLimit.unknown("the quota of its cgroup cannot be read (" + e + ")");
        }
    }

    /** The tightest, in cores, of a group and of its ancestors. Infinite if none has one. */
    static double ofGroup(Path folder) throws IOException {
        double cores = Double.POSITIVE_INFINITY;
        for (Path group : withAncestors(folder)) {
            cores = Math.min(cores, own(group));
        }
        return cores;
    }

    /** From the group itself up to the top of its mount. */
    static List<Path> withAncestors(Path folder) {
        return Stream.iterate(
                        folder,
                        group -> group != null && (group.equals(folder) || Files.exists(group.resolve("cgroup.procs"))),
                        Path::getParent)
                .toList();
    }

    private static double own(Path group) throws IOException {
        Optional<String> v2 = KernelFiles.readIfPresent(group.resolve("cpu.max"));
        Optional<String> v1 = KernelFiles.readIfPresent(group.resolve("cpu.cfs_quota_us"));
        if (v2.isEmpty() && v1.isEmpty()) {
            return Double.POSITIVE_INFINITY;
        }
        List<String> quotaAndPeriod = v1.isPresent()
                ? List.of(v1.get(), KernelFiles.read(group.resolve("cpu.cfs_period_us")))
                : KernelFiles.WORDS.splitToList(v2.orElseThrow());
        if (quotaAndPeriod.size() == 2) {
            if (Set.of("max", "-1").contains(quotaAndPeriod.get(0))) {
                return Double.POSITIVE_INFINITY;
            }
            long quota = KernelFiles.number(group, quotaAndPeriod.get(0));
            long period = KernelFiles.number(group, quotaAndPeriod.get(1));
            if (quota > 0 && period > 0) {
                return (double) quota / period;
            }
        }
        throw new IOException(group + " has no quota and period above 0");
    }
}
