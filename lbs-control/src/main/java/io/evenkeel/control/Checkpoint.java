package io.evenkeel.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Listed;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A balancer's state on its way to bytes or from them: a format number, the values, and a CRC-32C of both.
 *
 * <p>Each class lists its state once, as {@code field = checkpoint.number(field)}, so that writing and reading cannot
 * disagree. Writing returns the argument; reading ignores it, and throws a {@link RuntimeException} on damage. A
 * <em>blank</em> is any value of the right type, to stand as that argument.
 */
final class Checkpoint implements Columns {
    /** Raise it with any change to what is carried. A successor that cannot read it starts from the published table. */
    private static final int FORMAT = 5;

    private static final Address BLANK_ADDRESS = Address.parse("192.0.2.1:1");
    private static final Endpoint BLANK_ROW = Endpoint.active(BLANK_ADDRESS, 1);
    private static final Listed BLANK_LISTING = new Listed(BLANK_ADDRESS, "", "", Map.of(), 1);
    private static final Member BLANK_MEMBER = new Member(BLANK_ADDRESS, new Ledger());

    private final boolean reading;
    private final long now;
    private final Ledger ledger;
    private final List<Member> members = new ArrayList<>();
    private final Map<Member, Integer> numbers = new HashMap<>();
    private ByteBuffer buffer;

    private Checkpoint(boolean reading, ByteBuffer buffer, long now, Ledger ledger) {
        this.ledger = ledger;
        this.reading = reading;
        this.buffer = buffer;
        this.now = now;
    }

    static Checkpoint toWrite(long now, Ledger ledger) {
        return new Checkpoint(false, ByteBuffer.allocate(4096).putInt(FORMAT), now, ledger);
    }

    /** The members that it reads will belong to this ledger. */
    static Checkpoint toRead(byte[] bytes, long now, Ledger ledger) {
        int length = bytes.length - Integer.BYTES;
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        if (buffer.getInt() != FORMAT || buffer.getInt(length) != checksum(bytes, length)) {
            throw new IllegalArgumentException("another format, or damage");
        }
        return new Checkpoint(true, buffer.limit(length), now, ledger);
    }

    byte[] finish() {
        int checksum = checksum(buffer.array(), buffer.position());
        room(Integer.BYTES).putInt(checksum);
        return Arrays.copyOf(buffer.array(), buffer.position());
    }

    boolean isReading() {
        return reading;
    }

    boolean isExhausted() {
        return !buffer.hasRemaining();
    }

    boolean flag(boolean value) {
        if (reading) {
            return buffer.get() != 0;
        }
        room(1).put((byte) (value ? 1 : 0));
        return value;
    }

    int number(int value) {
        if (reading) {
            return buffer.getInt();
        }
        room(Integer.BYTES).putInt(value);
        return value;
    }

    long number(long value) {
        if (reading) {
            return buffer.getLong();
        }
        room(Long.BYTES).putLong(value);
        return value;
    }

    double number(double value) {
        return Double.longBitsToDouble(number(Double.doubleToLongBits(value)));
    }

    /** No two processes share a monotonic clock, so a time travels as its distance from the present. */
    long time(long value) {
        return now + number(value - now);
    }

    double[] numbers(double[] values) {
        int size = size(values.length);
        double[] carried = reading ? new double[size] : values;
        Arrays.setAll(carried, i -> number(carried[i]));
        return carried;
    }

    @Override
    public double[] of(double[] column, int width, double blank) {
        return numbers(column);
    }

    @Override
    public int[] of(int[] column, int width) {
        int[] carried = Arrays.copyOf(column, size(column.length));
        Arrays.setAll(carried, i -> number(carried[i]));
        return carried;
    }

    @Override
    public long[] of(long[] column) {
        return Arrays.stream(Arrays.copyOf(column, size(column.length)))
                .map(this::number)
                .toArray();
    }

    @Override
    public long[] ofTimes(long[] column) {
        return Arrays.stream(Arrays.copyOf(column, size(column.length)))
                .map(this::time)
                .toArray();
    }

    @Override
    public boolean[] of(boolean[] column) {
        boolean[] carried = Arrays.copyOf(column, size(column.length));
        for (int i = 0; i < carried.length; i++) {
            carried[i] = flag(carried[i]);
        }
        return carried;
    }

    @Override
    public @Nullable Endpoint[] of(@Nullable Endpoint[] column) {
        @Nullable Endpoint[] carried = Arrays.copyOf(column, size(column.length));
        for (int i = 0; i < carried.length; i++) {
            carried[i] = row(carried[i]);
        }
        return carried;
    }

    String text(String value) {
        byte[] bytes = value.getBytes(UTF_8);
        int size = size(bytes.length);
        if (reading) {
            bytes = new byte[size];
            buffer.get(bytes);
            return size == 0 ? "" : new String(bytes, UTF_8);
        }
        room(size).put(bytes);
        return value;
    }

    <E extends Enum<E>> E constant(E value) {
        return Enum.valueOf(value.getDeclaringClass(), text(value.name()));
    }

    <T> @Nullable T optional(@Nullable T value, T blank, UnaryOperator<T> carry) {
        return flag(value != null) ? either(value, carry.apply(value != null ? value : blank)) : null;
    }

    <T> List<T> list(List<T> values, T blank, UnaryOperator<T> carry) {
        int size = size(values.size());
        List<T> carried = new ArrayList<>(size);
        for (int i = 0; i < size; i++) {
            carried.add(carry.apply(reading ? blank : values.get(i)));
        }
        return either(values, List.copyOf(carried));
    }

    <T> Map<String, T> map(Map<String, T> values, T blank, UnaryOperator<T> carry) {
        Map<String, T> carried = new HashMap<>();
        for (String key : list(List.copyOf(new TreeMap<>(values).keySet()), "", this::text)) {
            carried.put(key, carry.apply(reading ? blank : values.getOrDefault(key, blank)));
        }
        return either(values, Map.copyOf(carried));
    }

    /** A member is carried whole where it first appears, and by number after that. */
    List<Member> members(List<Member> values) {
        return list(values, BLANK_MEMBER, value -> {
            int number = number(numbers.getOrDefault(value, members.size()));
            if (number == members.size()) {
                Member member = either(value, new Member(address(value.address()), ledger));
                member.carry(this);
                members.add(member);
                numbers.put(member, number);
            }
            return members.get(number);
        });
    }

    List<Address> addresses(List<Address> values) {
        return list(values, BLANK_ADDRESS, this::address);
    }

    Map<String, String> labels(Map<String, String> value) {
        return map(value, "", this::text);
    }

    @Nullable
    Instant instant(@Nullable Instant value) {
        return optional(
                value,
                Instant.EPOCH,
                time -> Instant.ofEpochSecond(number(time.getEpochSecond()), number(time.getNano())));
    }

    @Nullable
    Listed listing(Address address, @Nullable Listed value) {
        return optional(
                value,
                BLANK_LISTING,
                listing -> new Listed(
                        address,
                        text(listing.hostname()),
                        text(listing.zone()),
                        labels(listing.labels()),
                        number(listing.weight())));
    }

    @Nullable
    Endpoint row(@Nullable Endpoint value) {
        return optional(value, BLANK_ROW, this::endpoint);
    }

    List<Endpoint> rows(List<Endpoint> values) {
        return list(values, BLANK_ROW, this::endpoint);
    }

    private Endpoint endpoint(Endpoint row) {
        return new Endpoint(
                address(row.address()),
                text(row.hostname()),
                text(row.zone()),
                labels(row.labels()),
                number(row.weight()),
                constant(row.state()),
                map(row.proposals(), 0, this::number),
                number(row.ramp()));
    }

    private Address address(Address value) {
        String text = text(reading ? "" : value.toString());
        return reading ? Address.parse(text) : value;
    }

    private <T> T either(@Nullable T written, T read) {
        return reading || written == null ? read : written;
    }

    /** Every item takes a byte at least, so a damaged size cannot ask for more memory than the input warrants. */
    private int size(int value) {
        int size = number(value);
        if (reading && size > buffer.remaining()) {
            throw new IllegalArgumentException("a size beyond the end");
        }
        return size;
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            buffer = ByteBuffer.allocate(2 * buffer.capacity() + bytes).put(buffer.flip());
        }
        return buffer;
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }
}
