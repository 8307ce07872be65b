package io.evenkeel.api.trouble;

import com.google.common.base.Ascii;
import com.google.common.collect.Comparators;
import io.evenkeel.proto.v1.TroubleStatus;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Something that is wrong now, in an operator's words. Each text is whole sentences. Immutable.
 *
 * <pre>{@code
 * Trouble.of(TroubleKind.ENDPOINTS_FAILING, "2 endpoints fail more requests than the rest.")
 *         .affecting(errorRates, rate -> "it fails " + rate)
 *         .meanwhile("Clients send them less traffic.")
 *         .nextStep("Read their logs.");
 * }</pre>
 */
public final class Trouble {
    /** How many affected things are named. The rest are counted. */
    public static final int MAX_NAMED = 5;

    /** Causes quote files and clients, whose texts have any length. */
    private static final int MAX_TEXT = 2000;

    private final TroubleStatus status;

    private Trouble(TroubleStatus.Builder status) {
        this.status = status.build();
    }

    public static Trouble of(TroubleKind kind, String cause) {
        return new Trouble(TroubleStatus.newBuilder()
                .setKind(kind.word())
                .setSeverity(Ascii.toLowerCase(kind.severity().name()))
                .setCause(cut(cause)));
    }

    /** An owner does this for the troubles of its service's sources. */
    public Trouble in(String service) {
        return new Trouble(status.toBuilder().setService(service));
    }

    /** Needed only where several troubles of one kind can stand at once, such as one for each source. */
    public Trouble about(String subject) {
        return new Trouble(status.toBuilder().setSubject(subject));
    }

    /** {@code detail} gives a clause about one of them, or nothing. It is asked only of those that are named. */
    public <K extends Comparable<K>, V> Trouble affecting(Map<K, V> things, Function<V, String> detail) {
        TroubleStatus.Builder next = status.toBuilder().clearAffected().setTotalAffected(things.size());
        things.entrySet().stream()
                .collect(Comparators.least(MAX_NAMED, Map.Entry.<K, V>comparingByKey()))
                .forEach(thing -> next.addAffectedBuilder()
                        .setName(cut(thing.getKey().toString()))
                        .setDetail(cut(detail.apply(thing.getValue()))));
        return new Trouble(next);
    }

    /** Says how many are affected in all, where {@link #affecting} was given only some. */
    public Trouble outOf(int affected) {
        return new Trouble(status.toBuilder().setTotalAffected(affected));
    }

    /** What clients have while it lasts. */
    public Trouble meanwhile(String text) {
        return new Trouble(status.toBuilder().setMeanwhile(cut(text)));
    }

    /** Commands and keys go between backquotes. */
    public Trouble nextStep(String text) {
        return new Trouble(status.toBuilder().setNextStep(cut(text)));
    }

    public TroubleStatus toProto() {
        return status;
    }

    /** Makes a sentence of a clause, such as an exception's message. */
    public static String sentence(String clause) {
        return clause.isEmpty()
                ? ""
                : Ascii.toUpperCase(clause.substring(0, 1)) + clause.substring(1) + (clause.endsWith(".") ? "" : ".");
    }

    /** {@code count(2, "endpoint is", "endpoints are")} is "2 endpoints are". */
    public static String count(int number, String one, String many) {
        return number + " " + (number == 1 ? one : many);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Trouble that && status.equals(that.status);
    }

    @Override
    public int hashCode() {
        return status.hashCode();
    }

    @Override
    public String toString() {
        return Troubles.text(status);
    }

    private static String cut(String text) {
        return Ascii.truncate(text, MAX_TEXT, "...");
    }
}
