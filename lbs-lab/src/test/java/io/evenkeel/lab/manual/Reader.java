package io.evenkeel.lab.manual;

import com.google.common.io.MoreFiles;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.commonmark.node.FencedCodeBlock;

/** Follows a page of the manual as a person would, in a lab's folder. */
final class Reader {
    /** An example that is meant to be saved starts with a comment that names its file. */
    private static final Pattern FILE_NAME = Pattern.compile("(?:#|//) (\\S+\\.\\w+)[,\n]");

    private final Lab lab;
    private final Path folder;
    private final Map<String, String> environment;
    private final Map<String, String> changes;
    private final List<Program> jobs = new ArrayList<>();

    /** {@code changes} are patterns to replace in each command and file, such as the page's ports. */
    Reader(Lab lab, Map<String, String> variables, Map<String, String> changes) throws IOException {
        this.lab = lab;
        this.changes = changes;
        folder = lab.newPath("any").getParent();
        Files.writeString(folder.resolve(".curlrc"), "fail\n");
        environment = new HashMap<>(variables);
        environment.put("CURL_HOME", folder.toString());
        environment.put("PATH", System.getProperty("evenkeel.home") + "/bin:" + System.getenv("PATH"));
        environment.put("EVENKEEL_JAVA_OPTS", System.getProperty("evenkeel.java.options", ""));
    }

    static Page page(String name) {
        return Page.read(Page.ROOT.resolve("docs").resolve(name));
    }

    /** Saves the files, runs the commands, and returns what those in the foreground printed. */
    @CanIgnoreReturnValue
    String follow(Page page) throws IOException {
        StringBuilder printed = new StringBuilder();
        for (FencedCodeBlock block : page.blocks("sh", "yaml", "python", "js", "java", "go", "ini")) {
            Matcher name = FILE_NAME.matcher(block.getLiteral());
            if (block.getInfo().equals("sh")) {
                Page.commands(block).forEach(command -> printed.append(type(change(command))));
            } else if (name.lookingAt()) {
                Path file = folder.resolve(name.group(1));
                MoreFiles.createParentDirectories(file);
                Files.writeString(file, change(block.getLiteral()));
            }
        }
        return printed.toString();
    }

    Path folder() {
        return folder;
    }

    /** Starts a command that must keep running until {@link #stopLastJob}, or the lab's end. */
    void startJob(String command) {
        Program job = start("job", command);
        // Gunicorn's worker would outlive its master. Paused, the master cannot start another.
        ProcessHandle.of(job.pid())
                .ifPresent(process -> lab.own(() -> {
                    if (process.isAlive()) {
                        job.pause();
                        process.descendants().forEach(ProcessHandle::destroyForcibly);
                    }
                }));
        jobs.add(job);
    }

    void stopLastJob() {
        jobs.remove(jobs.size() - 1).stop();
    }

    void requireJobsAlive() {
        jobs.forEach(Program::requireAlive);
    }

    private String change(String written) {
        String text = written.replace("./evenkeel", "evenkeel");
        for (var change : changes.entrySet()) {
            text = text.replaceAll(change.getKey(), Matcher.quoteReplacement(change.getValue()));
        }
        return text;
    }

    /** A person is slower than this, so a command is repeated until what came before it has taken effect. */
    private String type(String command) {
        if (command.endsWith("&")) {
            startJob(command.replaceAll("&$", ""));
            return "";
        }
        return Lab.await(command)
                .pollInterval(Duration.ofMillis(500))
                .failFast(this::requireJobsAlive)
                .until(() -> start("command", command), program -> program.awaitExit() == 0)
                .log();
    }

    /** Each command has a shell of its own, which therefore does not know {@code $!}. */
    private Program start(String name, String command) {
        String lastJob =
                jobs.isEmpty() ? "" : Long.toString(jobs.get(jobs.size() - 1).pid());
        return lab.start(name, environment, List.of("bash", "-c", "exec env " + command.replace("$!", lastJob)));
    }
}
