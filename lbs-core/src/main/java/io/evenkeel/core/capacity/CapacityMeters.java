package io.evenkeel.core.capacity;

import com.google.common.util.concurrent.AtomicDouble;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.evenkeel.proto.v1.capacity.CapacityStatus;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;

/**
 * One service's gauges. Autoscalers act on them, and some read NaN as 0, so a figure that is not
 * known has no series at all. Not thread-safe.
 */
final class CapacityMeters {
    private static final Map<String, FieldDescriptor> FIELDS = Map.of(
            "evenkeel.endpoints.needed", field(CapacityStatus.ENDPOINTS_NEEDED_FIELD_NUMBER),
            "evenkeel.endpoints.needed.now", field(CapacityStatus.ENDPOINTS_NEEDED_NOW_FIELD_NUMBER),
            "evenkeel.capacity.rps", field(CapacityStatus.CAPACITY_RPS_FIELD_NUMBER),
            "evenkeel.peak.rps", field(CapacityStatus.PEAK_RPS_FIELD_NUMBER),
            "evenkeel.safe.target", field(CapacityStatus.SAFE_TARGET_FIELD_NUMBER),
            "evenkeel.round.robin.safe.target", field(CapacityStatus.ROUND_ROBIN_SAFE_TARGET_FIELD_NUMBER),
            "evenkeel.machines.saved", field(CapacityStatus.MACHINES_SAVED_FIELD_NUMBER));

    private record Series(Gauge gauge, AtomicDouble value) {}

    private final MeterRegistry registry;
    private final String service;
    private final Map<String, Series> shown = new HashMap<>();

    CapacityMeters(MeterRegistry registry, String service) {
        this.registry = registry;
        this.service = service;
    }

    void show(CapacityStatus status) {
        FIELDS.forEach((name, field) -> {
            if (status.hasField(field)) {
                double value = ((Number) status.getField(field)).doubleValue();
                shown.computeIfAbsent(name, any -> register(name, value))
                        .value()
                        .set(value);
            } else if (shown.containsKey(name)) {
                registry.remove(shown.remove(name).gauge());
            }
        });
    }

    private static FieldDescriptor field(int number) {
        return CapacityStatus.getDescriptor().findFieldByNumber(number);
    }

    private Series register(String name, double first) {
        AtomicDouble value = new AtomicDouble(first);
        return new Series(
                Gauge.builder(name, value, AtomicDouble::get)
                        .tag("service", service)
                        .register(registry),
                value);
    }
}
