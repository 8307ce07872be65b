package io.evenkeel.app.admin.api;

import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.TroubleStatus;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * What this process knows without asking another. None of it blocks.
 *
 * @param ofAggregators the troubles that aggregators have stored
 * @param events the datacenter's, oldest first
 */
public record LocalView(
        Supplier<String> name,
        BooleanSupplier isStopping,
        Supplier<List<TroubleStatus>> troubles,
        Supplier<List<TroubleStatus>> ofAggregators,
        Supplier<List<Event>> events) {}
