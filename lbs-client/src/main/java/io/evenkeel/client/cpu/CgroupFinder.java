package io.evenkeel.client.cpu;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Finds the folder of the cgroup that limits a process's CPU. */
final class CgroupFinder {
    private static final Splitter COLONS = Splitter.on(':').limit(3);

    private CgroupFinder() {}

    /**
     * Looks through our own mounts, which show the group's ancestors too, and then through the process's: from one
     * container, another's group is visible only there.
     */
    static Optional<Path> find(Path root, Path process) throws IOException {
        Path membership = process.resolve("cgroup");
        if (!Files.exists(membership)) {
            return Optional.empty();
        }
        String v1 = null;
        String v2 = null;
        for (String line : KernelFiles.read(membership).lines().toList()) {
            List<String> fields = COLONS.splitToList(line);
            if (fields.size() == 3 && hasCpu(fields.get(1))) {
                v1 = fields.get(2);
            } else if (fields.size() == 3 && fields.get(0).equals("0")) {
                v2 = fields.get(2);
            }
        }
        String group = v1 != null ? v1 : v2;
        if (group == null) {
            return Optional.empty();
        }
        Optional<Path> own = locate(root.resolve("proc/self/mountinfo"), root, v1 != null, group);
        return own.isPresent() ? own : locate(process.resolve("mountinfo"), process.resolve("root"), v1 != null, group);
    }

    /** A line of mountinfo is {@code ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE SOURCE CONTROLLERS}. */
    private static Optional<Path> locate(Path mountinfo, Path root, boolean v1, String group) throws IOException {
        for (String line : KernelFiles.read(mountinfo).lines().toList()) {
            List<String> fields = KernelFiles.WORDS.splitToList(line);
            int type = fields.indexOf("-") + 1;
            if (type < 6 || fields.size() < type + 3) {
                continue;
            }
            boolean wanted = v1
                    ? fields.get(type).equals("cgroup") && hasCpu(fields.get(type + 2))
                    : fields.get(type).equals("cgroup2");
            String top = fields.get(3).equals("/") ? "" : fields.get(3);
            if (wanted && (group + "/").startsWith(top + "/")) {
                String below = group.substring(top.length());
                Path folder = root.resolve(fields.get(4).substring(1) + below);
                if (!below.startsWith("/..") && Files.isDirectory(folder)) {
                    return Optional.of(folder);
                }
            }
        }
        return Optional.empty();
    }

    private static boolean hasCpu(String controllers) {
        return KernelFiles.COMMAS.splitToList(controllers).contains("cpu");
    }
}
