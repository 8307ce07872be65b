package io.evenkeel.app.cli.config;

import io.evenkeel.config.file.FileTree;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The service files that a command's arguments stand for, each once. Paths within the working folder are made relative
 * to it, so they are the same on every run of a pipeline.
 *
 * @param folders the path prefix of each argument that was a folder
 */
record GivenFiles(List<FileTree.Entry> files, List<String> folders) {
    static GivenFiles of(List<Path> arguments) {
        Map<String, FileTree.Entry> files = new LinkedHashMap<>();
        List<String> folders = new ArrayList<>();
        for (Path argument : arguments) {
            String path = label(argument);
            if (!Files.isDirectory(argument)) {
                files.put(path, new FileTree.Entry(path, argument, null, null));
                continue;
            }
            String prefix = path.isEmpty() || path.endsWith("/") ? path : path + "/";
            try {
                FileTree.list(argument, prefix).forEach(entry -> files.put(entry.path(), entry));
                folders.add(prefix);
            } catch (IOException e) {
                files.put(path, new FileTree.Entry(path, argument, null, FileTree.reason(e)));
            }
        }
        return new GivenFiles(List.copyOf(files.values()), folders);
    }

    private static String label(Path argument) {
        Path here = Path.of("").toAbsolutePath();
        Path absolute = argument.toAbsolutePath().normalize();
        return (absolute.startsWith(here) ? here.relativize(absolute) : absolute)
                .toString()
                .replace(File.separatorChar, '/');
    }
}
