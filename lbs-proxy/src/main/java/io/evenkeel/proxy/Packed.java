package io.evenkeel.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.api.Address;
import io.evenkeel.api.Load;
import io.evenkeel.api.Report;
import io.evenkeel.proxy.Backlog.Held;
import java.nio.ByteBuffer;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A waiting report as one array, less its service and address. As it came, it is some fifteen objects; a proxy that fell
 * behind spent half its time collecting those, and so stayed behind. The bytes never leave the process.
 */
final class Packed {
    private static final int FIGURES_OF_A_LOAD = 6;

    // The places of the fields. The host name and then the zone follow.
    private static final int TAKEN_AT = 0;
    private static final int SECONDS = TAKEN_AT + Long.BYTES;
    private static final int NANOS = SECONDS + Long.BYTES;
    private static final int DRAINING = NANOS + Integer.BYTES;
    private static final int FIGURES = DRAINING + 1;
    private static final int HOSTNAME_LENGTH = FIGURES + FIGURES_OF_A_LOAD * Double.BYTES;
    private static final int TEXTS = HOSTNAME_LENGTH + Short.BYTES;

    private static final int NO_TIME = -1;

    private Packed() {}

    static byte[] of(Held held) {
        Report report = held.report();
        Instant time = report.time();
        Load load = report.load();
        byte[] hostname = report.hostname().getBytes(UTF_8);
        byte[] zone = report.zone().getBytes(UTF_8);
        return ByteBuffer.allocate(TEXTS + hostname.length + zone.length)
                .putLong(held.takenAt())
                .putLong(time == null ? 0 : time.getEpochSecond())
                .putInt(time == null ? NO_TIME : time.getNano())
                .put((byte) (report.draining() ? 1 : 0))
                .putDouble(orNaN(load.cpu()))
                .putDouble(orNaN(load.gpu()))
                .putDouble(orNaN(load.utilization()))
                .putDouble(orNaN(load.inflight()))
                .putDouble(orNaN(load.rps()))
                .putDouble(orNaN(load.eps()))
                .putShort((short) hostname.length)
                .put(hostname)
                .put(zone)
                .array();
    }

    static Held unpack(String service, Address address, byte[] packed) {
        ByteBuffer in = ByteBuffer.wrap(packed).position(FIGURES);
        Load load = new Load(figure(in), figure(in), figure(in), figure(in), figure(in), figure(in));
        int zone = TEXTS + in.getShort(HOSTNAME_LENGTH);
        return new Held(
                new Report(
                        service,
                        address,
                        new String(packed, TEXTS, zone - TEXTS, UTF_8),
                        new String(packed, zone, packed.length - zone, UTF_8),
                        "",
                        load,
                        packed[DRAINING] != 0,
                        time(packed)),
                takenAt(packed));
    }

    static long takenAt(byte[] packed) {
        return ByteBuffer.wrap(packed).getLong(TAKEN_AT);
    }

    static @Nullable Instant time(byte[] packed) {
        ByteBuffer in = ByteBuffer.wrap(packed);
        return in.getInt(NANOS) == NO_TIME ? null : Instant.ofEpochSecond(in.getLong(SECONDS), in.getInt(NANOS));
    }

    private static @Nullable Double figure(ByteBuffer in) {
        double figure = in.getDouble();
        return Double.isNaN(figure) ? null : figure;
    }

    private static double orNaN(@Nullable Double figure) {
        return figure == null ? Double.NaN : figure;
    }
}
