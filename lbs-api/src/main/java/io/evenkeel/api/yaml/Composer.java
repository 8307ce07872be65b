package io.evenkeel.api.yaml;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/**
 * Builds nodes from the parser's events. The library's own composer bounds neither depth nor the size that aliases
 * expand to, and stops at the first repeated key.
 */
final class Composer {
    static final int MAX_DEPTH = 32;
    /** In characters, with every alias counted as a copy of its anchor. */
    static final int MAX_EXPANDED = 2 * Document.MAX_BYTES;

    private static final String STANDARD_TAG = "tag:yaml.org,2002:";
    private static final Set<String> TAGS = Set.of("str", "int", "float", "bool", "null", "map", "seq", "merge");
    private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");
    /** What word processors and web pages put in place of spaces and quotes. YAML takes them for part of the value. */
    private static final Pattern TYPOGRAPHY =
            Pattern.compile("^[\u00A0\u200B\u2018\u201C\u201E]|[:-]\u00A0|[\u00A0\u200B]$");

    private record Anchored(YamlNode node, long size) {}

    /** A problem after which reading cannot go on. */
    private static final class Fatal extends RuntimeException {
        private final transient Problem problem;

        Fatal(int line, String value, String expected) {
            this.problem = Problem.at(line, value, expected);
        }
    }

    private final Iterator<Event> events;
    private final Consumer<Problem> problems;
    private final Map<String, Anchored> anchors = new HashMap<>();
    private long expanded;
    private int line = 1;

    private Composer(String text, Consumer<Problem> problems) {
        // With a smaller buffer, the library takes quadratic time over a long scalar.
        LoadSettings settings = LoadSettings.builder()
                .setBufferSize(text.length() + 2)
                .setCodePointLimit(Integer.MAX_VALUE)
                .build();
        this.events = new Parse(settings).parseString(text).iterator();
        this.problems = problems;
    }

    /** Empty if the text is not YAML, or is past a limit. */
    static Optional<YamlNode> compose(String text, Consumer<Problem> problems) {
        Composer composer = new Composer(text, problems);
        try {
            return Optional.of(composer.onlyDocument());
        } catch (Fatal e) {
            problems.accept(e.problem);
        } catch (YamlEngineException | IllegalArgumentException e) {
            problems.accept(SyntaxErrors.explain(text, e, composer.line));
        }
        return Optional.empty();
    }

    private YamlNode onlyDocument() {
        YamlNode root = new YamlNode.Absent(1);
        while (events.hasNext()) {
            if (next().getEventId() == Event.ID.DocumentStart) {
                int start = line;
                YamlNode document = node(next(), 1);
                if (root instanceof YamlNode.Absent) {
                    root = document;
                } else if (!(document instanceof YamlNode.Absent)) {
                    problems.accept(Problem.at(start, "a second document", "one document in each file"));
                }
            }
        }
        return root;
    }

    private Event next() {
        Event event = events.next();
        event.getStartMark().ifPresent(mark -> line = mark.getLine() + 1);
        return event;
    }

    private YamlNode node(Event event, int depth) {
        if (depth > MAX_DEPTH) {
            throw new Fatal(line, "deeper nesting", "at most " + MAX_DEPTH + " levels");
        }
        if (event instanceof AliasEvent alias) {
            return alias(alias.getAlias().getValue());
        }
        long before = expanded;
        YamlNode node;
        if (event instanceof ScalarEvent scalar) {
            node = scalar(scalar);
        } else {
            grow(1);
            ((CollectionStartEvent) event).getTag().ifPresent(this::checkTag);
            node = event.getEventId() == Event.ID.SequenceStart ? sequence(depth) : mapping(depth);
        }
        ((NodeEvent) event)
                .getAnchor()
                .ifPresent(anchor -> anchors.put(anchor.getValue(), new Anchored(node, expanded - before)));
        return node;
    }

    /** An anchor is known only once its node has ended, so no node can contain itself. */
    private YamlNode alias(String name) {
        Anchored anchored = anchors.get(name);
        if (anchored == null) {
            throw new Fatal(line, "*" + name, "an alias of an anchor (&name) that is defined above");
        }
        grow(anchored.size());
        return anchored.node();
    }

    private YamlNode scalar(ScalarEvent event) {
        String text = event.getValue();
        grow(text.length() + 1L);
        event.getTag().ifPresent(this::checkTag);
        if (event.isPlain() && TYPOGRAPHY.matcher(text).find()) {
            throw new Fatal(line, text, "plain spaces and quotes, not non-breaking or curly ones; retype the line");
        }
        boolean mayBeNull = event.getTag().map((STANDARD_TAG + "null")::equals).orElse(event.isPlain());
        return mayBeNull && NULLS.contains(text) ? new YamlNode.Absent(line) : new YamlNode.Scalar(line, text);
    }

    private YamlNode sequence(int depth) {
        int start = line;
        List<YamlNode> items = new ArrayList<>();
        for (Event event = next(); event.getEventId() != Event.ID.SequenceEnd; event = next()) {
            items.add(node(event, depth + 1));
        }
        return new YamlNode.Sequence(start, items);
    }

    private YamlNode mapping(int depth) {
        int start = line;
        Map<String, YamlNode.Entry> entries = new LinkedHashMap<>();
        for (Event event = next(); event.getEventId() != Event.ID.MappingEnd; event = next()) {
            int keyLine = line;
            YamlNode key = node(event, depth + 1);
            YamlNode value = node(next(), depth + 1);
            if (!(key instanceof YamlNode.Scalar name)) {
                problems.accept(
                        Problem.at(keyLine, "a key that is not text", "a name; was a {{ template }} left unfilled?"));
                continue;
            }
            YamlNode.Entry first = entries.putIfAbsent(name.text(), new YamlNode.Entry(keyLine, value));
            if (first != null) {
                problems.accept(Problem.at(
                        keyLine, name.text(), "each key once, but this repeats the one on line " + first.keyLine()));
            }
        }
        YamlNode.Entry merge = entries.remove("<<");
        if (merge != null) {
            merge(merge, entries);
        }
        return new YamlNode.Mapping(start, entries);
    }

    /** A mapping's own keys win over merged ones, and an earlier merged mapping over a later one. */
    private void merge(YamlNode.Entry merge, Map<String, YamlNode.Entry> into) {
        for (YamlNode source :
                merge.value() instanceof YamlNode.Sequence list ? list.items() : List.of(merge.value())) {
            if (source instanceof YamlNode.Mapping mapping) {
                mapping.entries().forEach(into::putIfAbsent);
            } else if (!(source instanceof YamlNode.Absent)) {
                problems.accept(Problem.at(merge.keyLine(), "<<", "a mapping to merge, such as <<: *defaults"));
            }
        }
    }

    private void checkTag(String tag) {
        if (!tag.startsWith(STANDARD_TAG) || !TAGS.contains(tag.substring(STANDARD_TAG.length()))) {
            problems.accept(Problem.at(line, tag, "no tag; quote a value that starts with '!'"));
        }
    }

    private void grow(long size) {
        expanded += size;
        if (expanded > MAX_EXPANDED) {
            throw new Fatal(line, "aliases that expand further", "at most " + (MAX_EXPANDED >> 20) + " MiB in all");
        }
    }
}
