package io.evenkeel.lab.manual;

import com.google.common.collect.Streams;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.commonmark.node.Code;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.commonmark.node.Text;
import org.commonmark.parser.Parser;

/** A page of the manual, with its nodes in reading order. */
record Page(Path file, List<Node> nodes) {
    /** Tests run in their module's folder. */
    static final Path ROOT = Path.of("..");

    /** A command goes on past the end of a line after a backslash, or within quotes. */
    private static final Pattern COMMAND = Pattern.compile("(?s)(?:#[^\\n]*+|\\\\.|'[^']*+'|\"[^\"]*+\"|[^\\n])++");

    static List<Page> all() throws IOException {
        try (Stream<Path> top = Files.list(ROOT);
                Stream<Path> docs = Files.walk(ROOT.resolve("docs"));
                Stream<Path> deploy = Files.walk(ROOT.resolve("deploy"))) {
            return Streams.concat(top, docs, deploy)
                    .filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .map(Page::read)
                    .toList();
        }
    }

    static Page read(Path file) {
        try {
            Node document = Parser.builder().build().parse(Files.readString(file));
            return new Page(file, descendants(document).toList());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** From this heading to the next. */
    Page section(String anchor) {
        return new Page(
                file,
                nodes.stream()
                        .dropWhile(node -> !(node instanceof Heading heading
                                && anchor(heading).equals(anchor)))
                        .skip(1)
                        .takeWhile(node -> !(node instanceof Heading))
                        .toList());
    }

    List<String> anchors() {
        return only(Heading.class).map(Page::anchor).toList();
    }

    List<String> links() {
        return Stream.concat(
                        only(Link.class).map(Link::getDestination),
                        only(Image.class).map(Image::getDestination))
                .toList();
    }

    List<String> spans() {
        return only(Code.class).map(Code::getLiteral).toList();
    }

    List<FencedCodeBlock> blocks(String... languages) {
        return only(FencedCodeBlock.class)
                .filter(block -> List.of(languages).contains(block.getInfo()))
                .toList();
    }

    /** A `console` block has output too, so its commands are those after a prompt. */
    static List<String> commands(FencedCodeBlock block) {
        String script = block.getInfo().equals("console")
                ? block.getLiteral().replace("\\\n", "").replaceAll("(?m)^(\\$ (.*)|.*)$", "$2")
                : block.getLiteral();
        return COMMAND.matcher(script)
                .results()
                .map(command -> command.group().strip())
                .filter(command -> !command.isEmpty() && !command.startsWith("#"))
                .toList();
    }

    @Override
    public String toString() {
        return ROOT.relativize(file).toString();
    }

    private <T> Stream<T> only(Class<T> type) {
        return nodes.stream().filter(type::isInstance).map(type::cast);
    }

    /** As GitHub makes it. */
    private static String anchor(Heading heading) {
        return descendants(heading)
                .map(node -> node instanceof Text text
                        ? text.getLiteral()
                        : node instanceof Code code ? code.getLiteral() : "")
                .collect(Collectors.joining())
                .toLowerCase(Locale.ROOT)
                .replaceAll("[^\\p{L}\\d _-]", "")
                .replace(' ', '-');
    }

    private static Stream<Node> descendants(Node parent) {
        return Stream.iterate(parent.getFirstChild(), Objects::nonNull, Node::getNext)
                .flatMap(child -> Stream.concat(Stream.of(child), descendants(child)));
    }
}
