package io.evenkeel.app.cli.demo;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoUtils;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;

/** What a call asks of a backend: to hash its request again and again. A slower backend needs more rounds. */
record HashWork(int rounds) {
    static final String SERVICE = "evenkeel.demo.Hasher";
    static final MethodDescriptor<BytesValue, BytesValue> METHOD = MethodDescriptor.newBuilder(
                    ProtoUtils.marshaller(BytesValue.getDefaultInstance()),
                    ProtoUtils.marshaller(BytesValue.getDefaultInstance()))
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName(SERVICE + "/Hash")
            .build();
    static final BytesValue REQUEST = BytesValue.of(ByteString.copyFromUtf8("keep an even keel"));

    private static final Duration TRIAL = Duration.ofMillis(150);

    /** Finds how many rounds take about this much CPU time on this machine. */
    static HashWork taking(Duration time) {
        // The first trial pays for compiling the loop.
        roundsInATrial();
        return new HashWork((int) Math.max(1, roundsInATrial() * time.toNanos() / TRIAL.toNanos()));
    }

    HashWork times(double factor) {
        return new HashWork((int) Math.round(rounds * factor));
    }

    BytesValue apply(BytesValue request) {
        MessageDigest sha256 = sha256();
        byte[] hash = request.getValue().toByteArray();
        for (int i = 0; i < rounds; i++) {
            hash = sha256.digest(hash);
        }
        return BytesValue.of(ByteString.copyFrom(hash));
    }

    private static long roundsInATrial() {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        HashWork step = new HashWork(500);
        long rounds = 0;
        BytesValue hash = REQUEST;
        for (long end = threads.getCurrentThreadCpuTime() + TRIAL.toNanos();
                threads.getCurrentThreadCpuTime() < end; ) {
            hash = step.apply(hash);
            rounds += step.rounds;
        }
        return rounds;
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JVM has SHA-256", e);
        }
    }
}
