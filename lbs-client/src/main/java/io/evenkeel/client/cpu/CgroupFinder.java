package io.evenkeel.client.cpu;

import com.google.common.base.Splitter;
import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the folder of the cgroup that limits a process's CPU. */
final class CgroupFinder {
    private static final Splitter COLONS = Splitter.on(':').limit(3);
    private static final Pattern OCTAL = Pattern.compile("\\\\([0-3][0-7]{2})");

    private CgroupFinder() {}

    /**
     * Looks through our own mounts, which show the group's ancestors too, and then through the process's: from one
     * container, another's group is visible only there. Empty on a system without cgroups. Throws if the process has a
     * group that cannot be seen.
     */
    static Optional<Path> find(Path root, Path process) throws IOException {
        String membership = KernelFiles.readIfPresent(process.resolve("cgroup")).orElse("");
        String v1 = null;
        String v2 = null;
        for (String line : membership.lines().toList()) {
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
        Optional<Path> found = own.isPresent()
                ? own
                : locate(process.resolve("mountinfo"), process.resolve("root"), v1 != null, group);
        if (found.isEmpty()) {
            throw new NoSuchFileException(
                    InvalidValueException.printable(group), null, "no mount that may be read has it");
        }
        return found;
    }

    /**
     * Of several mounts, takes the one that shows the most ancestors. A line of mountinfo is {@code ID PARENT DEVICE ROOT POINT
     * OPTIONS... - TYPE SOURCE CONTROLLERS}.
     */
    private static Optional<Path> locate(Path mountinfo, Path root, boolean v1, String group) throws IOException {
        Path best = null;
        int bestTop = Integer.MAX_VALUE;
        for (String line : KernelFiles.read(mountinfo).lines().toList()) {
            List<String> fields = KernelFiles.WORDS.splitToList(line);
            int type = fields.indexOf("-") + 1;
            if (type < 6 || fields.size() < type + 3) {
                continue;
            }
            boolean wanted = v1
                    ? fields.get(type).equals("cgroup") && hasCpu(fields.get(type + 2))
                    : fields.get(type).equals("cgroup2");
            String top = fields.get(3).equals("/") ? "" : unescape(fields.get(3));
            if (wanted && top.length() < bestTop && (group + "/").startsWith(top + "/")) {
                String below = group.substring(top.length());
                Path folder = root.resolve("./" + unescape(fields.get(4)) + below);
                if (!below.startsWith("/..") && Files.exists(folder.resolve("cgroup.procs"))) {
                    best = folder;
                    bestTop = top.length();
                }
            }
        }
        return Optional.ofNullable(best);
    }

    /** A space or a backslash is written in octal, and systemd's names often have a backslash. */
    private static String unescape(String path) {
        return OCTAL.matcher(path)
                .replaceAll(code -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(code.group(1), 8))));
    }

    private static boolean hasCpu(String controllers) {
        return KernelFiles.COMMAS.splitToList(controllers).contains("cpu");
    }
}
